#include "plugins/enumeration/tables.h"

#include <algorithm>
#include <span>

#include "core/log_space.h"

namespace mrf::enumeration {

Tables::Tables(const Layout& layout)
    : logs{core::Aligned<double>(layout.row_total), core::Aligned<double>(layout.block)},
      scaled(logs),
      evidence(layout.graph.variable_count) {}

void Tables::fill(const Layout& layout, const mrf_query& query) {
  const Graph& graph = layout.graph;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    evidence[variable] = graph.cardinalities[variable] == 1 ? 0
                         : query.evidence != nullptr        ? query.evidence[variable]
                                                            : MRF_UNOBSERVED;
  }

  std::fill(logs.allowed.begin(), logs.allowed.end(), 0.0);
  size_t stride = layout.block;
  for (const uint32_t variable : Scope(layout.order).subspan(layout.outer_count)) {
    stride /= graph.cardinalities[variable];
    if (evidence[variable] == MRF_UNOBSERVED) continue;
    for (size_t i = 0; i < layout.block; ++i) {
      if (i / stride % graph.cardinalities[variable] != static_cast<size_t>(evidence[variable]))
        logs.allowed[i] = core::kLogZero;
    }
  }

  std::fill(logs.rows.begin(), logs.rows.end(), 0.0);
  for (const Term& factor : std::span(layout.terms).first(graph.factor_count)) {
    for_each_entry(factor, evidence.data(),
                   [&](size_t position, size_t entry) { logs.rows[position] += query.log_tables[entry]; });
  }
}

bool Tables::scale(const Layout& layout) {
  constexpr double kMostSpread =
      600;  // No product is under exp(-600), which leaves room to scale it by a sum's inverse.
  if (layout.leaves_below[0] * layout.block < 4 * layout.row_total) return false;
  double spread = 0;
  scaled.offset = 0;
  for (const std::vector<const Group*>& groups : layout.complete) {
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
