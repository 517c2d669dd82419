// Reads a CSV or TSV file as a stream of records under a header.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/files/input.h"
#include "host/records/dialect.h"
#include "host/records/spelling.h"
#include "host/records/splitter.h"
#include "mrf/table_dialect.hpp"

namespace mrf::records {

using Record = std::span<const std::string_view>;

// The separator is found from the first lines. Skipped are a title above the header, the rows that Qualtrics puts below
// it, rows with nothing in them, spaces round a cell, the guard before a formula, and empty cells past the last column.
// Every failure is an mrf::Error that names the file and the line.
class RecordReader {
 public:
  // A matrix, say, has no header: its columns are then named "1", "2", and the first record is data. The
  // cells that `choices` call missing are given as empty.
  explicit RecordReader(const std::filesystem::path& path, bool has_header = true, TableDialect choices = {});

  const std::string& name() const { return lines_.name(); }

  // No two names are the same. Only the first may be empty, as it is above the row labels that pandas and R write.
  const std::vector<std::string>& header() const { return header_; }

  // Takes all the names that the caller will look for.
  void respell_header(std::span<const std::string> names) { respell(header_, names); }

  // Sentences on what the first lines leave in doubt.
  const std::vector<std::string>& doubts() const { return doubts_; }
  // For the end of an error that it may explain.
  std::string first_doubt() const { return doubts_.empty() ? "" : ". " + doubts_.front(); }

  // The position of a column. If there is none, the message lists those that there are.
  size_t column(std::string_view column_name) const;

  // From now on a row of empty cells is a record, if it has one for each column. A blank line still is none.
  void keep_empty_rows() { keeps_empty_rows_ = true; }

  // A cell for each column, valid until the next call; or nothing at the end.
  std::optional<Record> next();

  // A finite number in the record that `next` last gave. Unless commas separate the cells, it may have a decimal comma.
  double number(size_t column);

  // A sentence, if the numbers so far leave it open whether a point marks decimals or thousands.
  std::optional<std::string> doubt_about_numbers() const { return points_mark_decimals_ ? std::nullopt : point_doubt_; }

  // These are about the record that `next` last gave, or else the header.
  uint64_t line_number() const { return record_line_; }
  Error error(std::string_view cause, mrf_status status = MRF_INVALID) const;
  Error error(size_t column, std::string_view cause, mrf_status status = MRF_INVALID) const;

 private:
  Dialect look_ahead();
  void read_header();
  void look_below_header(Dialect dialect);
  bool is_skipped(uint64_t line) const;
  Error ragged_row() const;
  std::optional<Splitter::Result> feed_line();
  bool read_record();

  files::LineReader lines_;
  TableDialect choices_;
  std::vector<std::string> doubts_;
  uint64_t records_given_ = 0;
  std::deque<BufferedLine> looked_ahead_;
  uint64_t lines_read_ = 0;
  uint64_t record_line_ = 0;
  uint64_t header_line_ = 0;
  char separator_ = ',';
  Splitter splitter_{separator_};
  std::vector<std::string> header_;
  std::vector<std::string_view> cells_;
  bool record_waits_ = false;
  bool keeps_empty_rows_ = false;
  bool points_mark_decimals_ = false;
  std::optional<std::string> point_doubt_;
};

}  // namespace mrf::records
