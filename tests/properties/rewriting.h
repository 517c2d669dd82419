// Other ways to write the same distribution. Whatever their order, variables and states are named by their numbers in
// the trial, which is how an answer is read back.
#pragma once

#include "mrf/model.hpp"
#include "tests/properties/trial.h"

namespace mrf::test {

struct Rewritten {
  Model model;
  double log_scale = 0;  // What every log measure has gained.
};

using Rewrite = Rewritten (*)(const Trial& trial, core::Random& random);

Model to_model(const Trial& trial);

// Shuffles the variables, the states of each, the factors, and the scope of each.
Rewritten reordered(const Trial& trial, core::Random& random);

// Writes some factors as the product of two, whose logs may be huge and cancel.
Rewritten split(const Trial& trial, core::Random& random);

// Multiplies each table by a constant.
Rewritten scaled(const Trial& trial, core::Random& random);

// Writes and reads two files in turn, each in any format that can hold the values, and perhaps gzipped.
Rewritten converted(const Trial& trial, core::Random& random);

// Calls visit(states) for each entry of a table of that shape.
template <class Visit>
void for_each_entry(const std::vector<uint32_t>& cardinalities, const std::vector<uint32_t>& scope, Visit visit) {
  std::vector<uint32_t> states(cardinalities.size());  // By variable.
  while (true) {
    visit(states);
    auto digit = scope.rbegin();
    for (; digit != scope.rend() && ++states[*digit] == cardinalities[*digit]; ++digit) states[*digit] = 0;
    if (digit == scope.rend()) return;
  }
}

}  // namespace mrf::test
