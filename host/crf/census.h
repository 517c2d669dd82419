// How often each label was seen, alone and with each attribute. It is all that the choice of weights needs.
#pragma once

#include <array>

#include "core/training/distinct_rows.h"
#include "host/crf/data.h"

namespace mrf::runtime::crf {

struct Census {
  static constexpr uint16_t kUnknownLabel = UINT16_MAX;

  // An attribute with a label, or on an edge with two.
  struct Cell {
    std::array<uint16_t, 2> labels;  // Both are unknown if one is.
    uint64_t count;
    double sum;  // Of its values, times the inputs' weights.
  };

  explicit Census(Schema shared) : schema(std::move(shared)), label_counts(schema.targets.size()) {}
  Census(const Data& data, uint64_t memory_limit, bool keeps_sums);  // Without, they are 0.

  std::span<const Cell> cells_of(uint32_t attribute) const {
    return std::span(cells).subspan(cell_starts[attribute], cell_starts[attribute + 1] - cell_starts[attribute]);
  }

  Schema schema;
  std::vector<std::vector<uint64_t>> label_counts;  // By target.
  Dictionary dictionary;                            // In the order of first use.
  std::vector<uint64_t> cell_starts = {0};          // By attribute.
  std::vector<Cell> cells;
  core::DistinctRows label_rows;  // Only a table's, for its tree.
};

// What is new in the second comes after all that is in the first.
Census merge(const Census& first, const Census& second);

// Throws unless they have one shape and the same targets.
void require_alike(const Schema& first, const Schema& second, const char* what);

}  // namespace mrf::runtime::crf

struct mrf_crf_census : mrf::runtime::crf::Census {};
