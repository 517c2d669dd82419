// The group lasso on all pairs of columns, as its penalty falls.
#pragma once

#include "core/selection/sparse_pseudo_likelihood.h"

namespace mrf::core {

// It minimises  loss + penalty * the sum over the pairs of sqrt(freedom) * |group|.  A pair stays at zero while its
// slope is under the penalty, so only those that pass it are given a group. Each solution starts from the last.
class PenaltyPath {
 public:
  // Some of the groups, fitted without the penalty.
  struct Refit {
    std::vector<bool> kept;  // By group.
    std::vector<double> weights;

    size_t edge_count() const { return std::ranges::count(kept, true); }
  };

  PenaltyPath(Context context, const Columns& columns, std::vector<std::vector<double>> samples);
  PenaltyPath(const PenaltyPath&) = delete;

  SparsePseudoLikelihood& loss() { return loss_; }

  // The penalty at which so many more pairs would enter, to first order; or zero.
  double penalty_admitting(size_t count) const { return count < waiting_.size() ? waiting_[count].slope : 0; }

  // Returns whether other edges are left than before.
  bool lower_to(double penalty);

  // Of the edges that the penalty leaves.
  Refit unfitted() const { return {support_, weights_}; }
  const Refit& refit();
  void refit(Refit& some);

  std::vector<Edge> edges_of(const Refit& some) const;

 private:
  void minimise(double penalty);
  double shrink(double amount, std::span<double> weights) const;

  Context context_;
  size_t column_count_;
  std::vector<std::vector<double>> samples_;
  SparsePseudoLikelihood loss_;
  std::vector<double> weights_;
  std::vector<SparsePseudoLikelihood::PairSlope> waiting_;  // At those weights.
  std::vector<bool> support_;                               // By group.
  Refit relaxed_;
};

}  // namespace mrf::core
