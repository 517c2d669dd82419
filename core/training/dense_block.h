// The part of a Hessian that belongs to a few weights, whole and factorised.
#pragma once

#include <span>
#include <vector>

#include "core/archive.h"

namespace mrf::core {

class DenseBlock {
 public:
  // A symmetric matrix is given by its lower triangle, row after row.
  static constexpr size_t row_start(size_t row) { return row * (row + 1) / 2; }

  DenseBlock() = default;

  // The block is `triangle`, which is positive semidefinite, with a positive `ridge` added to its diagonal.
  DenseBlock(std::vector<uint32_t> weights, std::vector<double> triangle, std::span<const double> ridge);

  std::span<const uint32_t> weights() const { return weights_; }  // Rising.
  std::span<const uint32_t> weights_within(size_t begin, size_t end) const;

  // Multiplies by the block's inverse. The vector has a place for each of its weights.
  void solve(std::span<double> vector) const;

  void transfer(Archive& archive, size_t weight_count);

 private:
  std::vector<uint32_t> weights_;
  std::vector<float> factor_;  // Cholesky's L, where the block is L L'.
};

}  // namespace mrf::core
