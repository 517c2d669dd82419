#include "host/records/record_reader.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "host/files/text.h"

namespace mrf::records {
namespace {

constexpr size_t kLinesToLookAt = 64;

// As 1,200 may, and 0,125 and 1200,125 cannot.
bool may_group_thousands(std::string_view number, char mark) {
  number.remove_prefix(number.starts_with('-') || number.starts_with('+') ? 1 : 0);
  const size_t digits = number.find(mark);
  return digits >= 1 && digits <= 3 && digits + 4 == number.size() && !number.starts_with('0');
}

}  // namespace

RecordReader::RecordReader(const std::filesystem::path& path, bool has_header, TableDialect choices)
    : lines_(path), choices_(std::move(choices)) {
  // pandas writes -99 as -99.0 in a column with gaps.
  for (size_t given = choices_.missing.size(); given-- > 0;) {
    const std::string text = choices_.missing[given];
    if (files::parse_number(text))
      choices_.missing.push_back(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text + ".0");
  }
  Dialect dialect = look_ahead();
  if (!read_record()) throw Error(MRF_INVALID, name() + ": the file is empty");
  header_line_ = record_line_;
  while (cells_.back().empty()) cells_.pop_back();
  if (has_header) {
    read_header();
    look_below_header(std::move(dialect));
  } else {
    while (header_.size() < cells_.size()) header_.push_back(std::to_string(header_.size() + 1));
    record_waits_ = true;
  }
}

bool RecordReader::is_skipped(uint64_t line) const { return std::ranges::count(choices_.skip_lines, line) > 0; }

Dialect RecordReader::look_ahead() {
  for (size_t bytes = 0; looked_ahead_.size() < kLinesToLookAt && bytes < files::kMaxLineBytes;) {
    const auto line = lines_.next();
    if (!line) break;
    looked_ahead_.push_back({std::string(*line), lines_.line_end()});
    bytes += line->size();
  }
  Dialect dialect = detect_dialect(looked_ahead_, choices_.skip_lines, choices_.separator);
  separator_ = dialect.separator;
  splitter_ = Splitter(separator_);
  for (; lines_read_ < dialect.title_lines; ++lines_read_) looked_ahead_.pop_front();
  return dialect;
}

// Qualtrics adds a row with the questions, and one with their ids.
void RecordReader::look_below_header(Dialect dialect) {
  if (dialect.may_have_spaces) {
    doubts_.push_back("If spaces separate the columns of " + name() +
                      ", give --separator space; they are not taken to.");
  }
  TextRows& rows = dialect.first_rows;
  const bool is_qualtrics = rows.size() > 2 && rows[2][0].starts_with(R"({"ImportId":)");
  for (int extra = 0; is_qualtrics && extra < 2; ++extra) read_record();
  rows.erase(rows.begin(), rows.begin() + std::min<ptrdiff_t>(is_qualtrics ? 3 : 1, std::ssize(rows)));
  if (!begins_with_header(rows)) return;
  doubts_.push_back(
      fmt::format("{}: line {} is taken for the header, and the row below it is unlike the rest. If the first is a "
                  "title, or the second a part of the header, leave it out with --skip-lines.",
                  name(), header_line_));
}

void RecordReader::read_header() {
  std::set<std::string_view> seen;
  for (const std::string_view cell : cells_) {
    if (cell.empty() && !header_.empty()) throw error(fmt::format("column {} has no name", header_.size() + 1));
    if (!seen.insert(cell).second) {
      throw error(fmt::format("two columns are named \"{}\"; the first row must give each column its own name",
                              files::excerpt(cell)));
    }
    header_.emplace_back(cell);
  }
}

std::optional<Splitter::Result> RecordReader::feed_line() {
  ++lines_read_;
  if (looked_ahead_.empty()) {
    const auto line = lines_.next();
    return line ? std::optional(splitter_.feed(*line, lines_.line_end(), cells_)) : std::nullopt;
  }
  const Splitter::Result result = splitter_.feed(looked_ahead_.front().text, looked_ahead_.front().end, cells_);
  looked_ahead_.pop_front();
  return result;
}

// Leaves the next record that has something in it in `cells_`.
bool RecordReader::read_record() {
  using Result = Splitter::Result;
  while (auto result = feed_line()) {
    record_line_ = lines_read_;
    while (result == Result::kInsideQuotes && splitter_.record_bytes() <= files::kMaxLineBytes) result = feed_line();
    if (!result || result == Result::kInsideQuotes) throw error("a quotation mark is never closed");
    if (is_skipped(record_line_)) continue;
    if (result == Result::kStrayQuote) {
      throw error(
          fmt::format("a quotation mark is out of place; put the whole cell in quotes, and double those inside it{}",
                      header_line_ == 0 ? ", or leave a title out with --skip-lines" : ""));
    }
    if (result == Result::kTooWide) {
      throw error(fmt::format("the row has more cells than the limit of {}", kMaxColumns), MRF_TOO_LARGE);
    }
    if (keeps_empty_rows_ && cells_.size() == header_.size()) return true;
    if (std::any_of(cells_.begin(), cells_.end(), [](auto cell) { return !cell.empty(); })) return true;
  }
  return false;
}

std::optional<Record> RecordReader::next() {
  if (!std::exchange(record_waits_, false) && !read_record()) return std::nullopt;
  while (cells_.size() > header_.size() && cells_.back().empty()) cells_.pop_back();
  if (cells_.size() != header_.size()) throw ragged_row();
  for (const std::string& missing : choices_.missing) std::ranges::replace(cells_, missing, std::string_view());
  ++records_given_;
  return cells_;
}

Error RecordReader::ragged_row() const {
  const char* remedy = records_given_ > 0 ? ""
                       : cells_.size() == header_.size() + 1
                           ? "; give each column a name there, or if that is a title, leave it out with --skip-lines"
                           : "; if that is a title, leave it out with --skip-lines";
  return error(fmt::format("the row has {} {}, and line {} has {}{}", cells_.size(),
                           cells_.size() == 1 ? "cell" : "cells", header_line_, header_.size(), remedy));
}

size_t RecordReader::column(std::string_view column_name) const {
  const auto found = std::find(header_.begin(), header_.end(), column_name);
  if (found != header_.end()) return found - header_.begin();
  std::vector<std::string> shown(std::min<size_t>(header_.size(), 20));
  std::transform(header_.begin(), header_.begin() + std::ssize(shown), shown.begin(), files::excerpt);
  throw files::line_error(name(), header_line_,
                          fmt::format("there is no column \"{}\"; the header has {}{}", column_name,
                                      fmt::join(shown, ", "), shown.size() < header_.size() ? ", ..." : "") +
                              first_doubt());
}

// Those who save with semicolons mark decimals with a comma, and may group thousands with a point. With tabs or bars, a
// comma may do either.
double RecordReader::number(size_t column) {
  const std::string_view cell = cells_[column];
  const bool has_comma = separator_ != ',' && cell.find(',') != cell.npos;
  const auto value = files::parse_number(cell, has_comma ? ',' : '.');
  if (!value) throw error(column, fmt::format("\"{}\" is not a number", files::excerpt(cell)));
  if (separator_ != ';' && has_comma && may_group_thousands(cell, ',')) {
    throw error(column, fmt::format("the comma in \"{}\" may mark decimals or thousands; use a decimal point", cell));
  }
  if (separator_ == ';' && !points_mark_decimals_ && cell.find('.') != cell.npos) {
    points_mark_decimals_ = !may_group_thousands(cell, '.');
    if (point_doubt_) return *value;
    point_doubt_ =
        error(column, fmt::format("the point in \"{}\" is taken to mark decimals, not thousands.", cell)).what();
  }
  return *value;
}

Error RecordReader::error(std::string_view cause, mrf_status status) const {
  return files::line_error(name(), record_line_, cause, status);
}

Error RecordReader::error(size_t column, std::string_view cause, mrf_status status) const {
  return {status,
          fmt::format("{}, line {}, column \"{}\": {}", name(), record_line_, files::excerpt(header_[column]), cause)};
}

}  // namespace mrf::records
