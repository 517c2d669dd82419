// Adds up the measure of a range of assignments and, if asked, the part of it that falls on each entry of each group.
#pragma once

#include <vector>

#include "plugins/enumeration/walk.h"

namespace mrf::enumeration {

// All its sums are in units of exp(shift), which rises whenever a block would come near overflowing.
class MeasureSum {
 public:
  MeasureSum(const AssignmentTree& tree, bool with_rows);

  void reset(bool with_rows);
  void leaf(const Block& block);
  void leaf(const ScaledBlock& block);
  void leave(size_t level, const int32_t* assignment);

  double log_mass() const { return shift_ + std::log(mass_); }

  // Adds the groups' entries, divided by Z, to `shares`.
  void add_shares(double log_z, std::vector<double>& shares) const;

 private:
  void raise_shift(double shift);
  std::span<double> below(size_t level) { return {&below_[level * tree_.block], tree_.block}; }

  const AssignmentTree& tree_;
  bool with_rows_ = false;
  double shift_ = 0;
  double mass_ = 0;
  std::span<const double> leaf_values_;  // The current leaf's measures are these,
  double leaf_factor_ = 1;               // times this.
  core::Aligned<double> masses_;         // For each level: the measure so far under its current node,
  core::Aligned<double> below_;          // and the same for each position in the block, unless that is zero.
  core::Aligned<double> rows_;
};

}  // namespace mrf::enumeration
