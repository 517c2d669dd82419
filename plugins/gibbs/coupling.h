// How strongly a factor couples its variables.
#pragma once

#include <cstdint>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::gibbs {

// From this strength a factor's variables are worth drawing together.
inline constexpr float kStrongCoupling = 3;
// From this one, updates of single variables hardly ever get past the factor.
inline constexpr float kNearlyDeterministic = 8;

// A variable with fewer couplings is no hub.
inline constexpr uint32_t kLeastHubDegree = 8;

// Four times the root mean square of what is left of a log-table once each variable's own effect is taken away: for
// two binary variables, the size of the log odds ratio. A table with a zero, or an unknown one, counts as
// nearly deterministic. The factor's weight is left out.
float coupling_strength(const Graph& graph, uint32_t factor, const double* log_tables, double unit = 1);

// For each factor; zero for one with fewer than two variables that the promised `evidence`, if any, leaves free. A
// factor between a hub and a leaf counts as nearly deterministic, if all the hub's couplings together are.
std::vector<float> coupling_strengths(const Graph& graph, const double* log_tables, const int32_t* evidence,
                                      double unit = 1);

}  // namespace mrf::gibbs
