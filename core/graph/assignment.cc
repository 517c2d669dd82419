#include "core/graph/assignment.h"

namespace mrf::core {

// With no branch for each cell, the inner loop is vectorised.
size_t find_row_out_of_range(const mrf_graph& graph, const int32_t* rows, size_t count) {
  for (size_t row = 0; row < count; ++row, rows += graph.variable_count) {
    uint32_t faults = 0;
    for (size_t variable = 0; variable < graph.variable_count; ++variable) {
      faults |= static_cast<uint32_t>(rows[variable]) + 1 > graph.cardinalities[variable] ? 1 : 0;
    }
    if (faults != 0) return row;
  }
  return count;
}

}  // namespace mrf::core
