// A view of an mrf_batch.
#pragma once

#include <algorithm>

#include "mrf/plugin/batch.h"
#include "mrf/plugin/graph.hpp"

namespace mrf::plugin {

struct Batch : mrf_batch {
  Batch(const mrf_batch* batch, const Graph& graph)
      : mrf_batch(read_sized(batch)),
        variable_count(graph.variable_count),
        shared_entries(graph.table_starts[graph.table_count - row_table_count]),
        row_entries(graph.entry_total() - shared_entries) {}

  bool asks(mrf_outputs some) const { return (outputs & some) != 0; }
  const int32_t* evidence_of(size_t row) const { return evidence + row * variable_count; }
  uint64_t seed_of(size_t row) const { return seeds != nullptr ? seeds[row] : 0; }

  // A row's table that starts at this entry.
  const double* table_at(size_t row, size_t entry) const {
    return entry < shared_entries ? log_tables + entry : row_log_tables + row * row_entries + (entry - shared_entries);
  }

  size_t variable_count;
  size_t shared_entries;
  size_t row_entries;
};

}  // namespace mrf::plugin
