// The limited-memory BFGS estimate of an inverse Hessian.
#pragma once

#include <span>
#include <vector>

#include "core/parallel.h"
#include "core/training/dense_block.h"

namespace mrf::core {

// A step s changed the gradient by y, so H should take y to s. Each such pair, oldest first, corrects H by
//
//   H <- (I - s y' / s'y) H (I - y s' / s'y) + s s' / s'y,
//
// starting from a guess G that is scaled to fit the newest pair: a diagonal, or for a few weights the inverse of a
// dense block. Applying H is then two loops over the pairs (Nocedal, 1980):
//
//   newest first:  a_i = s_i' (v - sum over j > i of a_j y_j) / s_i'y_i;          r = G (v - sum of a_j y_j)
//   oldest first:  b_i = a_i - y_i' (r + sum over j < i of b_j s_j) / s_i'y_i;    H v = r + sum of b_j s_j
//
// With the products s_i'y_j kept, the loops are on numbers alone, and the vectors take three passes that each thread
// makes on its own range. These are bound by memory, and H only proposes a direction, so the pairs are kept as floats.
class InverseHessian {
 public:
  struct Pair {
    std::vector<float> step;
    std::vector<float> change;
    std::vector<double> products = {};  // s_i'y, for each pair i up to this one.
  };

  InverseHessian(Context context, std::vector<float> diagonal);

  bool empty() const { return pairs_.empty() && block_.weights().empty(); }
  std::span<const float> diagonal() const { return diagonal_; }
  void set_block(DenseBlock block) { block_ = std::move(block); }
  void forget();  // All but the diagonal.

  // Room for the next pair, to be filled and given to `learn`. It takes the place of the oldest.
  Pair blank_pair();

  // Returns false, and learns nothing, if the objective did not curve upwards along the step.
  bool learn(Pair pair);

  // vector <- H vector
  void apply(std::span<double> vector) const;

  void transfer(Archive& archive);

 private:
  // Calls measure(begin, end, sums) on each range of the weights, and returns the totals of its `count` sums.
  template <class Measure>
  std::vector<double> sum_over_ranges(size_t count, const Measure& measure) const;

  template <class Vector>
  std::vector<double> in_block(const Vector& vector) const;

  Context context_;
  std::vector<float> diagonal_;
  DenseBlock block_;
  double scale_ = 1;
  size_t capacity_;
  std::vector<Pair> pairs_;
};

}  // namespace mrf::core
