#include "core/selection/columns.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "mrf/plugin/error.hpp"

namespace mrf::core {

Columns::Columns(std::span<const uint32_t> cardinalities, std::span<const int32_t> rows,
                 std::span<const double> weights)
    : row_starts_(weights.size() + 1) {
  const size_t width = cardinalities.size();
  cells_.reserve(rows.size());
  for (size_t column = 0; column < width; ++column) {
    std::vector<double> counts(cardinalities[column]);
    for (size_t row = 0; row < weights.size(); ++row) {
      if (const int32_t state = rows[row * width + column]; state >= 0) counts[state] += weights[row];
    }
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    std::vector<uint32_t> order(counts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](uint32_t state) { return counts[state]; });
    std::erase_if(order, [&](uint32_t state) { return counts[state] == 0; });
    starts_.push_back(starts_.back() + order.size());
    if (state_total() > kMostSelectionStates) {
      throw Error(MRF_TOO_LARGE, "choosing a graph takes at most " + std::to_string(kMostSelectionStates) +
                                     " states in all columns together; use fewer");
    }
    std::vector<uint16_t> numbers(counts.size());
    for (size_t number = 0; number < order.size(); ++number) {
      numbers[order[number]] = number;
      roots_.push_back(std::sqrt(std::max(counts[order[number]] / total, 1e-12)));
    }
    has_gaps_.push_back(false);
    for (size_t row = 0; row < weights.size(); ++row) {
      const int32_t state = rows[row * width + column];
      cells_.push_back(state >= 0 ? numbers[state] : order.size());
      if (state < 0) has_gaps_.back() = true;
    }
  }
  for (size_t row = 0; row < weights.size(); ++row) {
    for (uint32_t column = 0; column < width; ++column) {
      if (const size_t state = cells(column)[row]; state > 0)
        unusual_.push_back(start(column) + (state < states(column) ? state : 0));
    }
    row_starts_[row + 1] = unusual_.size();
  }
}

}  // namespace mrf::core
