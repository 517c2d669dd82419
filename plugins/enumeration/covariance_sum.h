// Adds up P(x) (g(x) - E[g]) over a range of assignments, for each entry of each group that they are at. With g the sum
// of a direction over an assignment's entries, that is the Hessian of log Z times the direction.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "plugins/enumeration/walk.h"

namespace mrf::enumeration {

class CovarianceSum {
 public:
  explicit CovarianceSum(const AssignmentTree& tree)
      : tree_(tree),
        rows_(tree.row_total),
        terms_(tree.block),
        chances_(tree.block),
        assignment_(tree.graph.variable_count) {}

  // `direction` is gathered into the groups, as the tables are.
  void reset(const double* direction, double mean, double log_z) {
    direction_ = direction;
    mean_ = mean;
    log_z_ = log_z;
    std::ranges::fill(rows_, 0.0);
  }

  void leaf(const Block& block) {
    tree_.decode(block.first, assignment_.data());
    double shared = -mean_;
    std::ranges::fill(terms_, 0.0);
    for_each_row([&](size_t row, bool is_wide) {
      if (is_wide) return core::add(terms_, direction_ + row, terms_.data());
      shared += direction_[row];
    });
    core::exp_shifted(block.logs, log_z_ - block.offset, chances_.data());
    for (size_t i = 0; i < tree_.block; ++i) terms_[i] = chances_[i] * (terms_[i] + shared);
    const double total = std::reduce(terms_.begin(), terms_.end());
    for_each_row([&](size_t row, bool is_wide) {
      if (is_wide) return core::add(terms_, &rows_[row], &rows_[row]);
      rows_[row] += total;
    });
  }

  void add_to(std::vector<double>& sums) const { core::add(rows_, sums.data(), sums.data()); }

 private:
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    for (const std::vector<const Group*>& groups : tree_.complete) {
      for (const Group* group : groups) visit(group->row_start(assignment_.data()), group->width > 1);
    }
  }

  const AssignmentTree& tree_;
  const double* direction_ = nullptr;
  double mean_ = 0;
  double log_z_ = 0;
  core::Aligned<double> rows_;
  core::Aligned<double> terms_;
  core::Aligned<double> chances_;
  std::vector<int32_t> assignment_;
};

}  // namespace mrf::enumeration
