#include "core/training/outer_products.h"

#include <algorithm>
#include <numeric>

namespace mrf::core {

std::vector<uint32_t> most_curved(std::span<const float> inverses, size_t count) {
  std::vector<uint32_t> weights(inverses.size());
  std::iota(weights.begin(), weights.end(), 0);
  const auto end = weights.begin() + static_cast<ptrdiff_t>(std::min(count, weights.size()));
  std::partial_sort(weights.begin(), end, weights.end(),
                    [&](uint32_t a, uint32_t b) { return std::pair(inverses[a], a) < std::pair(inverses[b], b); });
  std::sort(weights.begin(), end);
  return {weights.begin(), end};
}

// Each thread takes every few rows.
std::vector<double> sum_outer_products(Context context, std::span<const SparseGradient> gradients, size_t size) {
  constexpr size_t kRowClasses = 8;
  std::vector<double> triangle(DenseBlock::row_start(size));
  context.parallel_for(kRowClasses, [&](size_t row_class, uint32_t /*worker*/) {
    for (const SparseGradient& slopes : gradients) {
      for (size_t i = 0; i < slopes.size(); ++i) {
        if (slopes[i].place % kRowClasses != row_class) continue;
        double* row = &triangle[DenseBlock::row_start(slopes[i].place)];
        for (size_t j = 0; j <= i; ++j) row[slopes[j].place] += double{slopes[i].value} * slopes[j].value;
      }
    }
  });
  return triangle;
}

}  // namespace mrf::core
