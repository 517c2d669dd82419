// Models on which a plain Gibbs sampler gets stuck. In each, the first variable is 1 with probability about 3/4.
#pragma once

#include "tests/support/cases.h"

namespace mrf::test {

inline Case equality(double mismatch = 0) {
  Case model({2, 2});
  model.add_factor({0}, {1, 3});
  model.add_factor({0, 1}, {1, mismatch, mismatch, 1});
  return model;
}

inline Case parity() {
  Case model({2, 2, 2});
  model.add_factor({0}, {1, 3});
  model.add_factor({1}, {2, 1});
  model.add_factor({0, 1, 2}, {1, 0, 0, 1, 0, 1, 1, 0});
  return model;
}

// Every pair prefers to agree, and there are too many for one block.
inline Case two_modes(double mismatch = 1.0 / 9, uint32_t size = 12) {
  Case model(std::vector<uint32_t>(size, 2));
  model.add_factor({0}, {1, 3});
  for (uint32_t a = 0; a < size; ++a) {
    for (uint32_t b = 0; b < a; ++b) model.add_factor({a, b}, {1, mismatch, mismatch, 1});
  }
  return model;
}

// One for each method.
inline std::vector<Case> lanes_blocks_and_tempering() { return {grid_case(1, 3, 3, 3, 0.5), students(), two_modes()}; }

}  // namespace mrf::test
