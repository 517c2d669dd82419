// The best assignment is the same when all log-values are scaled, so a search measures them in a unit of their own.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/log_space.h"
#include "mrf/plugin/graph.hpp"

namespace mrf::core {

// From a table's least log-value to its greatest, without its zeros; or 0 if that much is rounding.
inline double range_of(const Graph& graph, uint32_t table, const double* log_tables) {
  double least = HUGE_VAL;
  double greatest = kLogZero;
  for (size_t entry = graph.table_starts[table]; entry < graph.table_starts[table + 1]; ++entry) {
    if (log_tables[entry] != kLogZero) least = std::min(least, log_tables[entry]);
    greatest = std::max(greatest, log_tables[entry]);
  }
  return greatest - least > 1e-14 * std::abs(greatest) + 1e-200 ? greatest - least : 0;
}

// The geometric mean of the tables' ranges; or 1 if all are flat.
inline double typical_range(const Graph& graph, const double* log_tables) {
  double sum = 0;
  double count = 0;
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    const double range = range_of(graph, table, log_tables);
    if (range == 0) continue;
    sum += std::log(range);
    ++count;
  }
  return count > 0 ? std::exp(sum / count) : 1;
}

}  // namespace mrf::core
