// The named structures: which pairs of variables get a factor.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/graph/network.h"
#include "core/parallel.h"

namespace mrf::core {

inline constexpr size_t kMostPairs = size_t{1} << 24;  // For "tree" and "pairs": about 5,800 variables.

bool is_structure_name(std::string_view name);

// Sorted, with the lower variable first.
//   independent  none
//   chain        each variable and the next
//   tree         the spanning tree of the greatest mutual information, which is the likeliest tree (Chow and Liu, 1968)
//   pairs        all
// Only "tree" reads the rows: assignments end to end, which may have MRF_UNOBSERVED. No weights means all ones.
std::vector<Edge> structure_edges(Context context, std::string_view name, std::span<const uint32_t> cardinalities,
                                  std::span<const int32_t> rows, std::span<const double> row_weights);

// The same in two steps, for rows that come in parts: a table of counts for each pair, in order, which may be summed.
size_t pair_count_total(std::span<const uint32_t> cardinalities);
void count_pairs(Context context, std::span<const uint32_t> cardinalities, std::span<const int32_t> rows,
                 std::span<const double> row_weights, double* pair_counts);
std::vector<Edge> structure_edges(std::string_view name, std::span<const uint32_t> cardinalities,
                                  const double* pair_counts);

}  // namespace mrf::core
