// Near the optimum, the Hessian of a likelihood is about the sum of g g' over the examples' gradients g: the empirical
// Fisher information. These are the parts from which a trainer makes a DenseBlock of it.
#pragma once

#include "core/parallel.h"
#include "core/training/dense_block.h"

namespace mrf::core {

inline constexpr size_t kMostBlockWeights = 1024;

// The `count` weights with the least inverse curvatures, in rising order.
std::vector<uint32_t> most_curved(std::span<const float> inverses, size_t count);

struct Slope {
  uint32_t place;  // In the block.
  float value;
};

using SparseGradient = std::vector<Slope>;  // By rising place.

inline double seconds_for_outer_product(const SparseGradient& gradient) {
  return 1e-9 * static_cast<double>(DenseBlock::row_start(gradient.size()));
}

// The lower triangle of the sum, in a block of `size` weights.
std::vector<double> sum_outer_products(Context context, std::span<const SparseGradient> gradients, size_t size);

}  // namespace mrf::core
