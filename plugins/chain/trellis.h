// The scratch memory of one caller, and the query that it is working on.
#pragma once

#include <algorithm>
#include <vector>

#include "mrf/plugin/context.hpp"
#include "plugins/chain/link.h"
#include "plugins/chain/paths.h"

namespace mrf::chain {

struct Trellis {
  explicit Trellis(const Paths& chain);
  static double bytes(const Paths& chain);

  // Sets each row of `unary` to the sum of its step's log-tables, and to log zero in its padding and wherever the
  // evidence disagrees. Returns the sum of the constant factors.
  double gather(const int32_t* evidence);

  // Before the work on a segment: loads its link, and stops if the caller has asked.
  void enter(const Segment& segment);

  // Adds each step's marginal to the counts of its tables.
  void add_unary_counts(double* counts) const;

  const Paths& paths;
  plugin::Context context{nullptr};
  const double* log_tables = nullptr;

  // By row.
  Aligned unary;
  Aligned forward;
  Aligned marginals;

  std::vector<double> sums;  // For each step.
  Aligned weights;           // One row.
  Aligned pair_counts;       // One link, with padded rows.
  Link link;
};

// Calls visit(t, next) for each step before `end`, from the last to the first. `next` is the step after it, whose link
// is then loaded, or null at the end of a path.
template <class Visit>
void walk_back(Trellis& trellis, uint32_t end, const Visit& visit) {
  const Paths& paths = trellis.paths;
  if (end > 0 && end == paths.steps.size()) visit(end - 1, nullptr);
  for (auto segment = paths.segments.rbegin(); segment != paths.segments.rend(); ++segment) {
    if (segment->first > end) continue;
    trellis.enter(*segment);
    for (uint32_t next = std::min(end, segment->last()); next >= std::max(segment->first, 1U); --next) {
      visit(next - 1, segment->starts_path() ? nullptr : &paths.steps[next]);
    }
  }
}

}  // namespace mrf::chain
