// Counting the draws of chains that run side by side. A word holds a bit for each draw, so one popcount counts many.
#pragma once

#include "plugins/gibbs/lane_kernels.h"

namespace mrf::gibbs {

// Shifts the chains' present states into the pack's `indicators`.
void record_indicators(const Graph& graph, const LanePlan& plan, Pack& pack);

// Adds to each entry of a table over `scope`, or of all factors' tables, the uncounted draws that are at it.
void count_draws(const Graph& graph, const Pack& pack, Scope scope, double* table);
void count_draws_in_factors(const Graph& graph, Pack& pack);

}  // namespace mrf::gibbs
