#include "core/training/dense_block.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/training/float_vectors.h"

namespace mrf::core {

// The factor is kept as floats, so the diagonal is raised by well over their rounding. No true pivot is under its
// ridge.
DenseBlock::DenseBlock(std::vector<uint32_t> weights, std::vector<double> triangle, std::span<const double> ridge)
    : weights_(std::move(weights)), factor_(triangle.size()) {
  constexpr double kRounding = 1e-5;
  for (size_t i = 0; i < weights_.size(); ++i) {
    const std::span row(&triangle[row_start(i)], i + 1);
    for (size_t j = 0; j < i; ++j) {
      const float* earlier = &factor_[row_start(j)];
      row[j] = (row[j] - dot_floats(row.first(j), earlier)) / earlier[j];
    }
    const double rest = row[i] - std::inner_product(row.begin(), row.end() - 1, row.begin(), 0.0);
    row[i] = std::sqrt(std::max(rest, 0.0) + kRounding * row[i] + ridge[i]);
    std::ranges::copy(row, &factor_[row_start(i)]);
  }
}

std::span<const uint32_t> DenseBlock::weights_within(size_t begin, size_t end) const {
  return {std::ranges::lower_bound(weights_, begin), std::ranges::lower_bound(weights_, end)};
}

void DenseBlock::solve(std::span<double> vector) const {
  for (size_t i = 0; i < vector.size(); ++i) {
    const float* row = &factor_[row_start(i)];
    vector[i] = (vector[i] - dot_floats(vector.first(i), row)) / row[i];
  }
  for (size_t i = vector.size(); i-- > 0;) {
    const float* row = &factor_[row_start(i)];
    vector[i] /= row[i];
    add_floats(vector.first(i), -vector[i], row);
  }
}

void DenseBlock::transfer(Archive& archive, size_t weight_count) {
  archive(weights_);
  Archive::require(std::ranges::is_sorted(weights_) && (weights_.empty() || weights_.back() < weight_count));
  archive.numbers(factor_, row_start(weights_.size()));
  for (size_t i = 0; i < weights_.size(); ++i) Archive::require(factor_[row_start(i) + i] > 0);
}

}  // namespace mrf::core
