// The slopes that every column's regression would have along the lines of every other column.
#pragma once

#include <cmath>
#include <functional>

#include "core/parallel.h"
#include "core/selection/columns.h"

namespace mrf::core {

struct Predictions {
  std::span<const uint32_t> patterns;  // By row.
  std::vector<float> probabilities;    // For each pattern, those of every state but the first.
};

// A row's residuals are its predicted probabilities less its own states, for all columns end to end. The row adds them
// to the line of each unusual state that it has. The lines of the commonest states are what is left of the total.
class ResidualProducts {
 public:
  using Predict = std::function<Predictions(uint32_t column, uint32_t worker)>;

  ResidualProducts(Context context, const Columns& columns, std::span<const double> row_weights,
                   const Predict& predict);

  static double bytes(const Columns& columns) { return sizeof(float) * std::pow(columns.state_total(), 2); }

  // The sum of a column's residuals over the rows in which `other` has this state.
  const float* line(uint32_t column, uint32_t other, size_t state) const {
    const Slice& slice = slices_[places_[column].slice];
    return &slice.lines[(columns_.start(other) + state) * slice.width + places_[column].offset];
  }

 private:
  // A few columns, whose lines stay in the cache.
  struct Slice {
    uint32_t begin;
    uint32_t end;
    size_t width = 0;
    std::vector<float> lines = {};  // One for each state, and then the total.
  };

  struct Place {
    size_t slice;
    size_t offset;
  };

  void add_rows(Context context, std::span<const Predictions> predictions, std::span<const double> row_weights,
                Slice& slice) const;
  void find_commonest_lines(Slice& slice) const;

  const Columns& columns_;
  std::vector<Slice> slices_;
  std::vector<Place> places_;  // By column.
};

}  // namespace mrf::core
