// The inner loop of the pairwise pseudo-likelihood. pairwise_conditionals.h has the derivation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace mrf::core {

// Layers are padded to a multiple of this many columns.
inline constexpr size_t kColumnStep = 4;

// Two rows, whose lines follow one another in three lists. Those that both have, at least the bias, are visited once.
struct RowPair {
  uint64_t start;
  uint32_t both;
  uint32_t first_only;
  uint32_t second_only;
  double first_weight;
  double second_weight;
};

struct OddsRows {
  // The last is the width of the matrix. No layer is wider than the one before.
  std::span<const uint32_t> layer_starts;
  std::span<const RowPair> pairs;
  const uint32_t* offsets;  // Where the matrix's lines for the rows' states start.
};

// Returns the weighted sum, over rows and variables, of log(1 + the sum of the variable's odds). Adds each row's
// weighted probabilities to its lines of `expected`. `scratch` has room for two lines.
double sum_log_normalisers(const OddsRows& rows, const double* ratios, double* expected, double* scratch);

}  // namespace mrf::core
