// A likelihood is one more factor on its variable, so no backend needs to know of it.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "mrf/plugin/graph.hpp"
#include "mrf/session.h"

namespace mrf::runtime {

using Likelihoods = std::span<const mrf_likelihood>;

inline std::vector<uint32_t> variables_of(Likelihoods likelihoods) {
  std::vector<uint32_t> variables;
  for (const mrf_likelihood& likelihood : likelihoods) variables.push_back(likelihood.variable);
  return variables;
}

// Adds one row's log-tables for those factors.
inline void append_log_tables(Likelihoods likelihoods, const Graph& graph, size_t row,
                              std::vector<double>& log_tables) {
  for (const auto& [variable, by_row, values] : likelihoods) {
    const size_t states = graph.cardinalities[variable];
    for (const double value : std::span(values + (by_row != 0 ? row * states : 0), states)) {
      log_tables.push_back(std::log(value));
    }
  }
}

}  // namespace mrf::runtime
