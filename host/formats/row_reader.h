// Reads the rows of a CSV or TSV file as states, in order. Against a model, its memory does not grow with the file.
//
//   RowReader reader(path, {.model = model}, {.kept = {"id"}, .needs_every_column = false});
//   const size_t id = reader.records().column("id");
//   Assignment row(reader.variable_count());
//   while (const auto cells = reader.next(row)) use(row, (*cells)[id]);
#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "host/formats/table_states.h"
#include "host/records/record_reader.h"
#include "mrf/data_table.hpp"

namespace mrf::formats {

struct ColumnUse {
  Names kept = {};  // The caller reads these columns' cells. One that is a variable's also gives its states.
  bool needs_every_column = true;  // Otherwise a variable that has none is unobserved.
};

// Every failure names the file, and the line if there is one.
class RowReader {
 public:
  RowReader(const std::filesystem::path& path, const DataTableOptions& options, const ColumnUse& use = {});

  uint32_t variable_count() const { return table_.variable_count(); }

  void keep_empty_rows() { records_.keep_empty_rows(); }

  // Fills `row` with a state or MRF_UNOBSERVED for each variable. It returns the cells of all columns, which are valid
  // until the next call; or nothing at the end.
  std::optional<records::Record> next(std::span<int32_t> row);

  // Of the row that `next` last gave.
  double weight();

  // For the header, the line number, and errors about the last row.
  const records::RecordReader& records() const { return records_; }
  std::span<const TableStates::Column> columns() const { return table_.columns(); }
  const TableStates& table() const { return table_; }

  // About the header.
  const Names& warnings() const { return warnings_; }

 private:
  TableStates read_header(const DataTableOptions& options, const ColumnUse& use);
  TableRules rules_for(const DataTableOptions& options, const ColumnUse& use);

  records::RecordReader records_;
  std::optional<size_t> weight_column_;
  Names warnings_;
  TableStates table_;  // Last, since making it fills the others.
};

}  // namespace mrf::formats
