// The distribution of one variable given all the others: the normalised product of just the factors that hold it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/graph/network.h"
#include "core/graph/strides.h"
#include "mrf/plugin/graph.hpp"

namespace mrf::gibbs {

using core::Incidence;

// The distribution that the chains should have.
struct Target {
  const double* log_tables = nullptr;
  const int32_t* evidence = nullptr;  // For each variable.
  double beta = 1;                    // The power to which the measure is raised.
  bool is_annealed = false;           // Then it changes from call to call, and draws need not be exact.
  bool flips = false;  // Whether binary variables may move by Metropolis's rule, which is quicker in the cold.

  bool observes(uint32_t variable) const { return evidence[variable] >= 0; }
};

// The conditional of `variable` as logs, up to a constant. state_of(other) gives the state of a neighbour.
template <class StateOf>
void conditional_logs(const Graph& graph, const Incidence& incidence, const Target& target, uint32_t variable,
                      const StateOf& state_of, std::span<double> logs) {
  std::fill(logs.begin(), logs.end(), 0.0);
  for (const uint32_t factor : incidence.factors_of(variable)) {
    const auto [first, stride] = core::line_through(graph, graph.scope(factor), variable, state_of);
    const double* const row = graph.table_of(factor, target.log_tables).data() + first;
    const double weight = target.beta * graph.factor_weight(factor);
    for (size_t state = 0; state < logs.size(); ++state) logs[state] += weighted_log(weight, row[state * stride]);
  }
}

// The state whose part of [0, 1) holds `uniform`, and never an impossible one. It overwrites the logs, of which at
// least one is finite.
uint32_t invert_conditional(std::span<double> logs, double uniform);

}  // namespace mrf::gibbs
