// Which program serves which rows.
//
// A program that is cut down to the cells that a row lacks can be far quicker than one that takes any row, but each
// such pattern of gaps needs its own. So a pattern gets one only where its rows repay the compiling, and the other rows
// share a program. On a small model that is every row, and its answer is then the same to the last bit in any batch.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/execution/program_cache.h"

namespace mrf::core {

// What a backend is told to expect.
inline constexpr uint32_t kUsualBatchSize = 256;

struct RowGroup {
  Signature signature;
  std::vector<size_t> rows;  // Rising.
};

struct Grouping {
  double repeats = 1;  // How often each row will be run.
  // For a caller who keeps all its programs: past so many patterns, the rest share one whatever it costs.
  size_t most_patterns = SIZE_MAX;
  bool shares = true;  // Without it, only those patterns share a program.
};

// `asked` promises no evidence. Its run count is the least that all the programs together are planned for. The groups
// are in the order of their first rows.
std::vector<RowGroup> group_rows(ProgramCache& cache, const Signature& asked, std::span<const int32_t* const> rows,
                                 const Grouping& grouping, Context context);

// So many rows make a call that is long beside its overhead, and short enough to share out among threads.
size_t rows_per_call(double seconds_per_row);

}  // namespace mrf::core
