#include "plugins/enumeration/measure_sum.h"

#include <utility>

namespace mrf::enumeration {
namespace {

constexpr double kHeadroom = 30;  // As a log: how far above the shift a block may be.

}  // namespace

MeasureSum::MeasureSum(const AssignmentTree& tree, bool with_rows)
    : tree_(tree),
      masses_(tree.outer_count + 1),
      below_(masses_.size() * tree.block),
      rows_(with_rows ? tree.row_total : 0) {}

void MeasureSum::reset(bool with_rows) {
  with_rows_ = with_rows;
  shift_ = core::kLogZero;
  mass_ = 0;
  std::fill(masses_.begin(), masses_.end(), 0.0);
  if (with_rows) std::fill(rows_.begin(), rows_.end(), 0.0);
}

void MeasureSum::raise_shift(double shift) {
  const double before = std::exchange(shift_, shift);
  if (before == core::kLogZero) return;
  const double factor = std::exp(before - shift);
  for (auto* sums : {&masses_, &below_, &rows_}) {
    for (double& sum : *sums) sum *= factor;
  }
}

void MeasureSum::leaf(const Block& block) {
  if (block.offset + block.peak > shift_ + kHeadroom) raise_shift(block.offset + block.peak);
  masses_.back() = core::exp_shifted(block.logs, shift_ - block.offset, below(tree_.outer_count).data());
  leaf_values_ = below(tree_.outer_count);
  leaf_factor_ = 1;
}

void MeasureSum::leaf(const ScaledBlock& block) {
  leaf_values_ = block.values;
  leaf_factor_ = std::exp(block.offset - shift_);
  if (leaf_factor_ * block.sum > std::exp(kHeadroom)) {
    raise_shift(block.offset + std::log(block.sum));
    leaf_factor_ = std::exp(block.offset - shift_);
  }
  masses_.back() = leaf_factor_ * block.sum;
}

// The reverse of the walk: a node's measure goes to the rows that it added, and then to its parent.
void MeasureSum::leave(size_t level, const int32_t* assignment) {
  const double mass = std::exchange(masses_[level], 0.0);
  double& parent_mass = level > 0 ? masses_[level - 1] : mass_;
  const bool is_first = parent_mass == 0;
  parent_mass += mass;
  if (!with_rows_ || mass == 0) return;
  const bool is_leaf = level == tree_.outer_count;
  const std::span<const double> values = is_leaf ? leaf_values_ : below(level);
  const double factor = is_leaf ? leaf_factor_ : 1;
  for (const Group* group : tree_.complete[level]) {
    double* row = &rows_[group->row_start(assignment)];
    if (group->width == 1) {
      *row += mass;
    } else {
      accumulate(values, factor, true, row);
    }
  }
  if (level > 0) accumulate(values, factor, !is_first, below(level - 1).data());
}

void MeasureSum::add_shares(double log_z, std::vector<double>& shares) const {
  const double factor = std::exp(shift_ - log_z);
  for (size_t i = 0; i < rows_.size(); ++i) shares[i] += factor * rows_[i];
}

}  // namespace mrf::enumeration
