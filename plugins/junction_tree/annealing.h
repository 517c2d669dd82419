// Improves a tree by simulated annealing.
//
// An elimination order says nothing of how to group the products within and between cliques, and counts only
// arithmetic, whereas writing and reading a large table costs as much as tens of products for each entry. The move is a
// rotation, ((A B) C) to ((A C) B), which changes just one table. Rotations fuse thin steps into matrix products, and
// also reach better orders.
#pragma once

#include "mrf/plugin/context.hpp"
#include "plugins/junction_tree/tree.h"

namespace mrf::junction_tree {

// Effort is counted as in core::OrderSearch.
struct AnnealingBudget {
  double effort_per_cost;  // For each nanosecond that a forward and a reverse pass would take.
  double most_effort;
  double most_sweeps;  // In one round of cooling.
  plugin::Context context;
};

// The tree keeps to its rules.
void anneal(Tree& tree, const TreeRules& rules, const AnnealingBudget& budget);

}  // namespace mrf::junction_tree
