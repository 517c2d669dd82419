// A table of data, laid out for choosing a graph.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace mrf::core {

inline constexpr size_t kMostSelectionStates = 1 << 14;  // Seen, in all columns together.

// A column keeps only the states that are seen, the commonest first. A gap is the number after its last state.
class Columns {
 public:
  // `rows` are assignments end to end, and the weights are positive. Every column must have some state.
  Columns(std::span<const uint32_t> cardinalities, std::span<const int32_t> rows, std::span<const double> weights);

  uint32_t count() const { return starts_.size() - 1; }
  size_t row_count() const { return row_starts_.size() - 1; }
  size_t states(uint32_t column) const { return starts_[column + 1] - starts_[column]; }
  size_t start(uint32_t column) const { return starts_[column]; }  // In an array by state.
  size_t state_total() const { return starts_.back(); }
  bool has_gaps(uint32_t column) const { return has_gaps_[column]; }

  std::span<const uint16_t> cells(uint32_t column) const { return {&cells_[column * row_count()], row_count()}; }

  // The square roots of the states' frequencies.
  std::span<const double> roots(uint32_t column) const { return {&roots_[start(column)], states(column)}; }

  // A row without its commonest states, as places in an array by state. A gap takes the place of the commonest.
  std::span<const uint16_t> unusual_states(size_t row) const {
    return std::span(unusual_).subspan(row_starts_[row], row_starts_[row + 1] - row_starts_[row]);
  }

 private:
  std::vector<size_t> starts_ = {0};
  std::vector<bool> has_gaps_;
  std::vector<uint16_t> cells_;
  std::vector<double> roots_;
  std::vector<size_t> row_starts_;
  std::vector<uint16_t> unusual_;
};

}  // namespace mrf::core
