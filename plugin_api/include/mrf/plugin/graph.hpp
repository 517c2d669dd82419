// A view of an mrf_graph.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "mrf/plugin/graph.h"
#include "mrf/plugin/sized.hpp"

namespace mrf {

using Scope = std::span<const uint32_t>;

// A zero stays a zero.
inline double weighted_log(double weight, double log_value) {
  return log_value == -HUGE_VAL ? log_value : weight * log_value;
}

struct Graph : mrf_graph {
  explicit Graph(const mrf_graph* graph) : mrf_graph(read_sized(graph)) {}

  Scope scope(uint32_t factor) const { return {scopes + scope_starts[factor], scopes + scope_starts[factor + 1]}; }
  double factor_weight(uint32_t factor) const { return factor_weights != nullptr ? factor_weights[factor] : 1; }

  // The lengths of an array by state and of one by entry.
  size_t state_total() const { return state_starts[variable_count]; }
  size_t entry_total() const { return table_starts[table_count]; }

  // A variable's part of an array by state.
  template <class T>
  std::span<T> states_of(uint32_t variable, T* by_state) const {
    return {by_state + state_starts[variable], cardinalities[variable]};
  }

  // A factor's part of an array by entry.
  template <class T>
  std::span<T> table_of(uint32_t factor, T* by_entry) const {
    const uint32_t table = factor_tables[factor];
    return {by_entry + table_starts[table], by_entry + table_starts[table + 1]};
  }

  size_t table_size(Scope variables) const {
    size_t entries = 1;
    for (const uint32_t variable : variables) entries *= cardinalities[variable];
    return entries;
  }

  // The entry that an assignment selects in a table over `variables`.
  size_t entry(Scope variables, const int32_t* assignment) const {
    size_t index = 0;
    for (const uint32_t variable : variables) index = index * cardinalities[variable] + assignment[variable];
    return index;
  }

  double log_measure(const double* log_tables, const int32_t* assignment) const {
    double sum = 0;
    for (uint32_t factor = 0; factor < factor_count; ++factor) {
      const double log_value = table_of(factor, log_tables)[entry(scope(factor), assignment)];
      sum += factor_weights != nullptr ? weighted_log(factor_weights[factor], log_value) : log_value;
    }
    return sum;
  }
};

}  // namespace mrf
