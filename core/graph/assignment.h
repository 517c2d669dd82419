// A state, or MRF_UNOBSERVED, for each variable.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "mrf/plugin/graph.h"

namespace mrf::core {

inline bool is_complete(std::span<const int32_t> row) {
  return std::ranges::none_of(row, [](int32_t state) { return state < 0; });
}

// The first of some assignments, end to end, with a state that its variable lacks; or their count.
size_t find_row_out_of_range(const mrf_graph& graph, const int32_t* rows, size_t count);

}  // namespace mrf::core
