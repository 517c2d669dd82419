// Visits the blocks of a range of leaves, each with the measures of its assignments.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "core/aligned.h"
#include "core/log_space.h"
#include "plugins/enumeration/blocks.h"
#include "plugins/enumeration/tables.h"

namespace mrf::enumeration {

// A leaf's log measures are offset + logs[i], for the assignments numbered from `first`.
struct Block {
  uint64_t first;
  std::span<const double> logs;
  double offset;
  double peak;  // Of the logs.
};

// Or its measures are exp(offset) values[i].
struct ScaledBlock {
  uint64_t first;
  std::span<const double> values;
  double offset;
  double sum;  // Of the values.
};

// A visitor has `leaf(block)`, and may have `leave(level, assignment)`, which follows all the leaves below a node. A
// block of zeros is not visited.
class Walk {
 public:
  explicit Walk(const AssignmentTree& tree)
      : tree_(tree), blocks_((tree.outer_count + 1) * tree.block), assignment_(tree.graph.variable_count) {}

  // kScaled needs tables that have been scaled, and gives the visitor ScaledBlocks.
  template <bool kScaled, class Visitor>
  void run(const Tables& tables, uint64_t begin, uint64_t end, plugin::Context context, Visitor& visitor) {
    tables_ = &tables;
    begin_ = begin;
    end_ = end;
    work_ = 0;
    const Factors& factors = kScaled ? tables.scaled : tables.logs;
    const double size = kScaled ? std::reduce(factors.allowed.begin(), factors.allowed.end()) : 0;
    visit<kScaled>(0, 0, {factors.allowed.data(), factors.offset, size}, context, visitor);
  }

 private:
  static constexpr size_t kWorkBetweenChecks = 1 << 19;

  // The product of the groups that are complete at a node.
  struct Partial {
    const double* entries;
    double offset;
    double size;  // The peak of logs, or the sum of values.
  };

  // Returns false if the product is all zero.
  template <bool kScaled>
  bool multiply_in(size_t level, Partial& partial) {
    const size_t block = tree_.block;
    double* const own = &blocks_[level * block];
    for (const Group* group : tree_.complete[level]) {
      const size_t row = group->row_start(assignment_.data());
      if (group->width == 1) {
        partial.offset += tables_->logs.rows[row];
        continue;
      }
      if constexpr (kScaled) {
        partial.size = multiply({partial.entries, block}, &tables_->scaled.rows[row], own);
      } else {
        core::add({partial.entries, block}, &tables_->logs.rows[row], own);
      }
      partial.entries = own;
    }
    if (!kScaled && partial.entries == own) partial.size = core::peak({own, block});
    return partial.offset != core::kLogZero && partial.size != (kScaled ? 0 : core::kLogZero);
  }

  template <bool kScaled, class Visitor>
  void visit(size_t level, uint64_t leaf, Partial partial, plugin::Context context, Visitor& visitor) {
    const size_t block = tree_.block;
    if (work_ += (block + 16) * (1 + tree_.complete[level].size()); work_ > kWorkBetweenChecks) {
      work_ = 0;
      context.throw_if_stopped();
    }
    if (!multiply_in<kScaled>(level, partial)) return;

    if (level == tree_.outer_count) {
      using Leaf = std::conditional_t<kScaled, ScaledBlock, Block>;
      visitor.leaf(Leaf{leaf * block, {partial.entries, block}, partial.offset, partial.size});
    } else {
      const uint32_t variable = tree_.order[level];
      const int32_t seen = tables_->evidence[variable];
      const uint64_t step = tree_.leaves_below[level + 1];
      const uint64_t last = std::min<uint64_t>(tree_.graph.cardinalities[variable] - 1, (end_ - 1 - leaf) / step);
      for (uint64_t state = begin_ > leaf ? (begin_ - leaf) / step : 0; state <= last; ++state) {
        assignment_[variable] = static_cast<int32_t>(state);
        if (seen == MRF_UNOBSERVED || seen == assignment_[variable]) {
          visit<kScaled>(level + 1, leaf + state * step, partial, context, visitor);
        }
      }
    }
    if constexpr (requires { &Visitor::leave; }) visitor.leave(level, assignment_.data());
  }

  const AssignmentTree& tree_;
  core::Aligned<double> blocks_;  // One for each level.
  std::vector<int32_t> assignment_;
  const Tables* tables_ = nullptr;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  size_t work_ = 0;
};

}  // namespace mrf::enumeration
