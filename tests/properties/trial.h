// A generated model and a question about it, in a form that is easy to rewrite and to shrink.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/random.h"
#include "host/conformance/cases.h"
#include "host/conformance/question.h"

namespace mrf::test {

struct Trial {
  struct Factor {
    std::vector<uint32_t> scope;
    uint32_t table;
  };

  std::vector<uint32_t> cardinalities;
  std::vector<Factor> factors = {};
  std::vector<std::vector<double>> log_tables = {};  // Numbered in the order of their first use.
  std::vector<int32_t> evidence = {};                // It may be impossible.
  conformance::Question question = {};

  conformance::Case to_case() const;
};

struct Family {
  bool large = false;  // Beyond brute force.
  bool paths = false;  // Nothing but sequences.
};

// Has all the oddities of conformance::random_case, and also ties, zeros and log-values far beyond the range of exp.
Trial random_trial(uint64_t seed, Family family);

// The same structure and question, with other evidence and, half the time, other values and zeros.
Trial varied(Trial trial, core::Random& random);

// Each is one step simpler.
std::vector<Trial> simpler(const Trial& trial);

// The question, then the model as a JSON file.
std::string describe(const Trial& trial);

// The numbers below `count`, in a random order.
std::vector<uint32_t> permutation(size_t count, core::Random& random);

}  // namespace mrf::test
