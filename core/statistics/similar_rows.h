// Counts each row's near copies, as is done for the sequences of an alignment.
#pragma once

#include <vector>

#include "core/parallel.h"

namespace mrf::core {

// For each row, the sum of `copies` over the rows that agree with it in at least the share `identity` of the columns,
// itself among them. Two gaps agree. A column that has nothing but gaps does not count.
std::vector<uint64_t> count_similar_rows(Context context, std::span<const int32_t> rows,
                                         std::span<const uint64_t> copies, double identity);

}  // namespace mrf::core
