// Tells from the tables what cuts can do for a model.
#pragma once

#include "core/elimination/domains.h"
#include "plugins/graph_cut/move.h"

namespace mrf::graph_cut {

// Whether one cut finds the best assignment: no variable has more than two live states, and every edge is submodular in
// some order of them. If so, `choices` has them in that order.
bool choose_for_one_cut(const Graph& graph, const double* log_tables, const core::Domains& domains,
                        Candidates& choices);

// How the edges' costs depend on their labels, from the best case for expansion moves to the worst.
enum class Smoothness {
  kMetric,      // Every expansion is submodular, as with Potts and truncated linear tables.
  kAttractive,  // Neighbours do best to agree, as with truncated quadratic tables.
  kNone
};

// The worst among a sample of the edges.
Smoothness smoothness_of(const Graph& graph, const double* log_tables);

}  // namespace mrf::graph_cut
