#include "plugins/chain/link.h"

#include <algorithm>
#include <cstring>

#include "core/log_space.h"

namespace mrf::chain {

Link::Link(const Paths& paths)
    : logs_(paths.largest_link + padded(1)),
      scratch_(paths.largest_link),
      scaled_{Aligned(paths.largest_link), Aligned(paths.largest_link)} {}

void Link::load(const Paths& paths, const Segment& segment, const double* log_tables) {
  const size_t rows = segment.previous_states;
  const size_t columns = segment.states;
  const auto tables = paths.transitions[segment.first];
  const double* logs = log_tables + tables[0].table_start;
  if (tables.size() > 1 || tables[0].transposed) {
    std::fill_n(scratch_.begin(), rows * columns, 0.0);
    for (const auto [start, transposed] : tables) {
      for (size_t from = 0; from < rows; ++from) {
        for (size_t to = 0; to < columns; ++to) {
          scratch_[from * columns + to] += log_tables[start + (transposed ? to * rows + from : from * columns + to)];
        }
      }
    }
    logs = scratch_.data();
  }
  if (rows == rows_ && columns == columns_ && std::memcmp(logs, logs_.data(), rows * columns * sizeof(double)) == 0) {
    return;
  }
  std::copy_n(logs, rows * columns, logs_.begin());
  rows_ = rows;
  columns_ = columns;
  is_scaled_ = false;
}

const Link::Scaled& Link::scaled() {
  if (is_scaled_) return scaled_;
  is_scaled_ = true;
  const std::span logs(logs_.data(), rows_ * columns_);
  const double peak = core::peak(logs);
  scaled_.peak = peak == core::kLogZero ? 0 : peak;
  core::exp_shifted(logs, scaled_.peak, scratch_.data());

  double least = scaled_.peak;
  bool has_zeros = false;
  for (const double log : logs) {
    if (log >= least) continue;
    if (log == core::kLogZero) {
      has_zeros = true;
    } else {
      least = log;
    }
  }
  scaled_.range = scaled_.peak - least;
  scaled_.has_zeros = has_zeros;

  std::fill_n(scaled_.values.begin(), padded(rows_) * padded(columns_), 0.0);
  std::fill_n(scaled_.transposed.begin(), padded(rows_) * padded(columns_), 0.0);
  for (size_t from = 0; from < rows_; ++from) {
    const double* row = &scratch_[from * columns_];
    std::copy_n(row, columns_, &scaled_.values[from * padded(columns_)]);
    for (size_t to = 0; to < columns_; ++to) scaled_.transposed[to * padded(rows_) + from] = row[to];
  }
  return scaled_;
}

void Link::add_counts(const Paths& paths, const Segment& segment, const double* matrix, double* counts) {
  const size_t rows = segment.previous_states;
  const size_t columns = segment.states;
  for (const auto [start, transposed] : paths.transitions[segment.first]) {
    for (size_t from = 0; from < rows; ++from) {
      const double* row = matrix + from * padded(columns);
      if (transposed) {
        for (size_t to = 0; to < columns; ++to) counts[start + to * rows + from] += row[to];
      } else {
        for (size_t to = 0; to < columns; ++to) counts[start + from * columns + to] += row[to];
      }
    }
  }
}

}  // namespace mrf::chain
