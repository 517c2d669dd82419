// A data table while it is read, which merges equal rows as they come.
#pragma once

#include "core/training/distinct_rows.h"
#include "mrf/data_table.hpp"

namespace mrf::formats {

class MergingTable : public DataTable {
 public:
  MergingTable(std::string source, bool keeps_order) : keeps_order_(keeps_order) { rows.source = std::move(source); }

  void add(std::span<const int32_t> row, double weight, uint64_t line) {
    const size_t merged = distinct_.add(row, weight);
    if (merged == rows.lines.size()) {
      rows.lines.push_back(line);
      rows.copies.push_back(0);
    }
    rows.copies[merged] += weight > 0 ? 1 : 0;
    if (keeps_order_) merged_into.push_back(merged);
    ++file_rows;
  }

  DataTable finish() && {
    rows.states = std::move(distinct_.states);
    rows.weights = std::move(distinct_.weights);
    return std::move(*this);
  }

 private:
  bool keeps_order_;
  core::DistinctRows distinct_;
};

}  // namespace mrf::formats
