#include "plugins/enumeration/tables.h"

#include <algorithm>
#include <span>

#include "core/log_space.h"

namespace mrf::enumeration {

Tables::Tables(const AssignmentTree& tree)
    : logs{core::Aligned<double>(tree.row_total), core::Aligned<double>(tree.block)},
      scaled(logs),
      evidence(tree.graph.variable_count) {}

void Tables::fill(const AssignmentTree& tree, const mrf_query& query) {
  const Graph& graph = tree.graph;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    evidence[variable] = graph.cardinalities[variable] == 1 ? 0
                         : query.evidence != nullptr        ? query.evidence[variable]
                                                            : MRF_UNOBSERVED;
  }

  std::fill(logs.allowed.begin(), logs.allowed.end(), 0.0);
  size_t stride = tree.block;
  for (const uint32_t variable : Scope(tree.order).subspan(tree.outer_count)) {
    stride /= graph.cardinalities[variable];
    if (evidence[variable] == MRF_UNOBSERVED) continue;
    for (size_t i = 0; i < tree.block; ++i) {
      if (i / stride % graph.cardinalities[variable] != static_cast<size_t>(evidence[variable]))
        logs.allowed[i] = core::kLogZero;
    }
  }

  gather(tree, query.log_tables, logs.rows);
}

void Tables::gather(const AssignmentTree& tree, const double* by_entry, std::span<double> rows) const {
  std::ranges::fill(rows, 0.0);
  for (const Term& factor : std::span(tree.terms).first(tree.graph.factor_count)) {
    for_each_entry(factor, evidence.data(), [&](size_t position, size_t entry) { rows[position] += by_entry[entry]; });
  }
}

bool Tables::scale(const AssignmentTree& tree) {
  constexpr double kMostSpread =
      600;  // No product is under exp(-600), which leaves room to scale it by a sum's inverse.
  if (tree.leaves_below[0] * tree.block < 4 * tree.row_total) return false;
  double spread = 0;
  scaled.offset = 0;
  for (const std::vector<const Group*>& groups : tree.complete) {
    for (const Group* group : groups) {
      if (group->width == 1) continue;
      const std::span entries(&logs.rows[group->start], group->rows * group->width);
      const double peak = core::peak(entries);
      double least = peak;
      for (const double entry : entries) least = entry != core::kLogZero ? std::min(least, entry) : least;
      if (spread += peak - least; !(spread <= kMostSpread)) return false;  // Or the group is all zero.
      core::exp_shifted(entries, peak, &scaled.rows[group->start]);
      scaled.offset += peak;
    }
  }
  core::exp_shifted(logs.allowed, 0, scaled.allowed.data());
  return true;
}

}  // namespace mrf::enumeration
