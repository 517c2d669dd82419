// The best assignment is the same when all log-values are scaled, so a search measures them in a unit of their own.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/log_space.h"
#include "mrf/plugin/graph.hpp"

namespace mrf::core {

// The geometric mean of the tables' ranges, without their zeros; or 1 if all are flat.
inline double typical_range(const Graph& graph, const double* log_tables) {
  double sum = 0;
  double count = 0;
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    double least = HUGE_VAL;
    double greatest = kLogZero;
    for (size_t entry = graph.table_starts[table]; entry < graph.table_starts[table + 1]; ++entry) {
      if (log_tables[entry] != kLogZero) least = std::min(least, log_tables[entry]);
      greatest = std::max(greatest, log_tables[entry]);
    }
    if (!(greatest - least > 1e-14 * std::abs(greatest) + 1e-200)) continue;  // That much is rounding.
    sum += std::log(greatest - least);
    ++count;
  }
  return count > 0 ? std::exp(sum / count) : 1;
}

}  // namespace mrf::core
