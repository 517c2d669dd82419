#include "host/records/dialect.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "host/files/text.h"
#include "host/records/spelling.h"
#include "host/records/splitter.h"

namespace mrf::records {
namespace {

constexpr ptrdiff_t kColumnsToLookAt = 64;

// How a record splits at some separator. One that cannot be split keeps these values, so that it is no title.
struct RecordShape {
  size_t first_line = 0;
  size_t width = 1;
  size_t filled = 1;
  bool starts_filled = false;
  bool splits = false;
  std::vector<std::string> cells = {};
};

std::vector<RecordShape> shapes_of(const std::deque<BufferedLine>& lines, std::span<const uint64_t> skipped,
                                   char separator) {
  std::vector<RecordShape> shapes;
  std::vector<std::string_view> cells;
  Splitter splitter(separator);
  auto result = Splitter::Result::kRecord;
  for (size_t line = 0; line < lines.size(); ++line) {
    if (result != Splitter::Result::kInsideQuotes) shapes.push_back({line});
    result = splitter.feed(lines[line].text, lines[line].end, cells);
    if (result != Splitter::Result::kRecord) continue;
    RecordShape& shape = shapes.back();
    shape.splits = true;
    shape.cells.assign(cells.begin(), cells.begin() + std::min<ptrdiff_t>(std::ssize(cells), kColumnsToLookAt));
    shape.width = cells.size();
    shape.filled = cells.size() - std::count(cells.begin(), cells.end(), "");
    shape.starts_filled = !cells.empty() && !cells[0].empty();
  }
  std::erase_if(shapes,
                [&](const RecordShape& shape) { return std::ranges::count(skipped, shape.first_line + 1) > 0; });
  return shapes;
}

// How many records have the most usual width above 1, and that width.
std::pair<size_t, size_t> votes_and_width(const std::vector<RecordShape>& shapes) {
  std::map<size_t, size_t> votes;
  std::pair<size_t, size_t> usual = {0, 0};
  for (const RecordShape& shape : shapes) {
    if (shape.filled > 0 && shape.width > 1) usual = std::max(usual, {++votes[shape.width], shape.width});
  }
  return usual;
}

// A title has a single cell, far fewer than the table, or fewer and an empty line below. Anything closer to a header
// is taken for one, so that a header that lacks a name is an error and not a title.
size_t count_title_lines(const std::vector<RecordShape>& shapes, size_t width) {
  for (size_t record = 0; record < shapes.size(); ++record) {
    const RecordShape& shape = shapes[record];
    if (shape.filled == 0) continue;
    const bool stands_apart = record + 1 < shapes.size() && shapes[record + 1].filled == 0;
    const bool title = shape.starts_filled && shape.filled < width &&
                       (shape.filled == 1 || 2 * shape.width <= width || (stands_apart && shape.filled + 1 < width) ||
                        (stands_apart && shape.width < width));
    if (!title) return shape.first_line;
  }
  return 0;
}

Dialect dialect_with(char separator, std::vector<RecordShape> shapes) {
  Dialect dialect = {separator, count_title_lines(shapes, votes_and_width(shapes).second)};
  for (RecordShape& shape : shapes) {
    if (shape.splits && shape.filled > 0 && shape.first_line >= dialect.title_lines) {
      dialect.first_rows.push_back(std::move(shape.cells));
    }
  }
  return dialect;
}

bool is_number(const std::string& cell) { return files::parse_number(cell).has_value(); }

// A few words to a row may be one name, unless some are numbers or in quotes, or they are lined up. R leaves out the
// name of its first column.
Dialect dialect_of_one_column(const std::deque<BufferedLine>& lines, std::span<const uint64_t> skipped) {
  constexpr size_t kLongestName = 5;
  const std::vector<RecordShape> shapes = shapes_of(lines, skipped, ' ');
  const auto [votes, width] = votes_and_width(shapes);
  Dialect spaced = dialect_with(' ', shapes);
  const TextRows& rows = spaced.first_rows;
  if (votes < 2 || rows.size() < 2) return {};
  const RecordShape& header = *std::ranges::lower_bound(shapes, spaced.title_lines, {}, &RecordShape::first_line);
  const std::string_view names = files::without_blanks(lines[header.first_line].text);
  const bool is_quoted = names.starts_with('"') && header.width > 1;
  size_t numeric = 0;
  for (size_t column = 0; column < width; ++column) {
    numeric += std::all_of(rows.begin() + 1, rows.end(), [&](const auto& row) {
      return column >= row.size() || is_number(row[column]) || is_missing(row[column]);
    });
  }
  const bool fits =
      4 * (votes + 1) > 3 * rows.size() && (header.width == width || (is_quoted && header.width + 1 == width));
  const bool is_plain =
      is_quoted || width > kLongestName || numeric > (width > 2 ? 0 : 1) || names.find("  ") != names.npos;
  if (fits && is_plain) return spaced;
  return {.may_have_spaces = shapes[0].width > 1 && 3 * votes > rows.size()};
}

// As with commas inside the cells: the header has none, and is taken for a title.
bool splits_better_at_spaces(const std::deque<BufferedLine>& lines, std::span<const uint64_t> skipped) {
  const std::vector<RecordShape> shapes = shapes_of(lines, skipped, ' ');
  return std::ranges::all_of(shapes, [&](const RecordShape& shape) {
    return shape.filled == 0 || (shape.width == shapes[0].width && shape.width > 1 && !shape.cells[0].ends_with(','));
  });
}

// Its first cell is text that no other cell has, where those are numbers or a few values again and again.
bool first_cell_stands_out(const TextRows& rows, size_t column) {
  const std::string& first = rows[0][column];
  std::multiset<std::string_view> others;
  bool all_numbers = true;
  for (auto row = std::ranges::find_if(rows, [&](const auto& other) { return other != rows[0]; }); row != rows.end();
       ++row) {
    if (column >= row->size() || is_missing((*row)[column])) continue;
    others.insert((*row)[column]);
    all_numbers &= is_number((*row)[column]);
  }
  if (is_missing(first) || is_number(first) || others.contains(first)) return false;
  const auto rare = std::ranges::count_if(others, [&](std::string_view cell) { return others.count(cell) == 1; });
  return (all_numbers && others.size() > 1) || (others.size() >= 6 && 4 * rare < std::ssize(others));
}

}  // namespace

char separator_named(std::string_view name) {
  constexpr std::pair<std::string_view, char> kNamed[] = {
      {"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}};
  for (const auto& [known, letter] : kNamed) {
    if (name == known || name == std::string_view(&letter, 1)) return letter;
  }
  return '\0';
}

Dialect detect_dialect(const std::deque<BufferedLine>& lines, std::span<const uint64_t> skipped, char separator) {
  if (separator != '\0') return dialect_with(separator, shapes_of(lines, skipped, separator));
  std::tuple<ptrdiff_t, size_t, size_t> best = {PTRDIFF_MIN, 0, 0};
  for (const char candidate : {',', '\t', ';', '|'}) {
    const std::vector<RecordShape> shapes = shapes_of(lines, skipped, candidate);
    const size_t voters = std::ranges::count_if(shapes, [](const RecordShape& shape) { return shape.filled > 0; });
    const auto [votes, width] = votes_and_width(shapes);
    // A wrong separator puts quotes out of place, and may then find records inside a cell that spans lines.
    const std::tuple merit(-std::ranges::count(shapes, false, &RecordShape::splits), votes, width);
    if (votes == 0 || 3 * votes < voters || merit <= best) continue;
    best = merit;
    separator = candidate;
  }
  if (separator == '\0') return dialect_of_one_column(lines, skipped);
  Dialect dialect = detect_dialect(lines, skipped, separator);
  dialect.may_have_spaces = dialect.title_lines > 0 && separator == ',' && splits_better_at_spaces(lines, skipped);
  return dialect;
}

bool begins_with_header(const TextRows& rows) {
  if (rows.empty()) return false;
  size_t standing_out = 0;
  for (size_t column = 0; column < rows[0].size(); ++column)
    standing_out += first_cell_stands_out(rows, column) ? 1 : 0;
  const size_t filled = rows[0].size() - std::ranges::count(rows[0], "");
  return 2 * standing_out > filled && rows[0].size() > 1;
}

}  // namespace mrf::records
