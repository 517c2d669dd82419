// Boykov, Veksler and Zabih's expansion moves: in each, any of the variables may take one label. With metric tables, an
// assignment that no such move improves is within a known factor of the best, and in practice within a percent.
#pragma once

#include "core/elimination/domains.h"
#include "mrf/plugin/query.h"
#include "plugins/graph_cut/move.h"

namespace mrf::graph_cut {

// Takes the labels in turn until none gains, and leaves the assignment in the mover's kept choices. That may have
// measure zero. False if it was told to stop.
bool expand_labels(plugin::Context context, const Graph& graph, const mrf_query& query, const core::Domains& domains,
                   Mover& mover);

}  // namespace mrf::graph_cut
