#include "core/statistics/similar_rows.h"

#include <atomic>
#include <cmath>

namespace mrf::core {
namespace {

constexpr size_t kCellsAtOnce = 64;

// Most pairs are far apart, which the first cells show.
template <class Cell>
bool are_similar(const Cell* first, const Cell* second, size_t width, size_t most_differences) {
  size_t differences = 0;
  for (size_t begin = 0; begin < width && differences <= most_differences; begin += kCellsAtOnce) {
    uint8_t more = 0;
    for (size_t i = begin; i < begin + kCellsAtOnce; ++i) more += first[i] != second[i] ? 1 : 0;
    differences += more;
  }
  return differences <= most_differences;
}

template <class Cell>
std::vector<uint64_t> count_as(Context context, std::span<const int32_t> rows, std::span<const uint64_t> copies,
                               size_t most_differences) {
  constexpr size_t kRowsAtOnce = 64;
  const size_t count = copies.size();
  const size_t columns = rows.size() / count;
  const size_t width = round_up(columns, kCellsAtOnce);
  std::vector<Cell> cells(count * width);
  for (size_t row = 0; row < count; ++row)
    std::copy_n(rows.data() + row * columns, columns, cells.data() + row * width);

  std::vector<std::vector<uint64_t>> by_worker(context.threads(), std::vector<uint64_t>(count));
  std::atomic<size_t> pairs_done = 0;
  parallel_ranges(context, count, kRowsAtOnce, [&](size_t begin, size_t end, uint32_t worker) {
    context.throw_if_stopped();
    for (size_t other = 0; other < end; ++other) {
      for (size_t row = std::max(begin, other + 1); row < end; ++row) {
        if (!are_similar(cells.data() + row * width, cells.data() + other * width, width, most_differences)) continue;
        by_worker[worker][row] += copies[other];
        by_worker[worker][other] += copies[row];
      }
    }
    context.progress("reweighting", static_cast<double>(pairs_done += end * end - begin * begin) / std::pow(count, 2));
  });
  std::vector<uint64_t> totals(copies.begin(), copies.end());
  for (const std::vector<uint64_t>& part : by_worker) std::ranges::transform(totals, part, totals.begin(), std::plus());
  return totals;
}

}  // namespace

std::vector<uint64_t> count_similar_rows(Context context, std::span<const int32_t> rows,
                                         std::span<const uint64_t> copies, double identity) {
  std::vector<int32_t> greatest(rows.size() / copies.size(), -1);
  for (size_t cell = 0; cell < rows.size(); ++cell) {
    int32_t& state = greatest[cell % greatest.size()];
    state = std::max(state, rows[cell]);
  }
  const auto columns = static_cast<double>(std::ranges::count_if(greatest, [](int32_t state) { return state >= 0; }));
  const auto most_differences = static_cast<size_t>((1 - identity) * columns + 1e-9);
  const bool fits_bytes = std::ranges::all_of(greatest, [](int32_t state) { return state < UINT8_MAX; });
  return (fits_bytes ? count_as<uint8_t> : count_as<int32_t>)(context, rows, copies, most_differences);
}

}  // namespace mrf::core
