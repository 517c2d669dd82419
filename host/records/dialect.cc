#include "host/records/dialect.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "host/records/splitter.h"

namespace mrf::records {
namespace {

// How a record splits at some separator. One that cannot be split keeps these values, so that it is no title.
struct RecordShape {
  size_t first_line = 0;
  size_t width = 1;
  size_t filled = 1;
  bool starts_filled = false;
  bool splits = false;
};

std::vector<RecordShape> shapes_of(const std::deque<BufferedLine>& lines, char separator) {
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
    shape.width = cells.size();
    shape.filled = cells.size() - std::count(cells.begin(), cells.end(), "");
    shape.starts_filled = !cells.empty() && !cells[0].empty();
  }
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

}  // namespace

Dialect detect_dialect(const std::deque<BufferedLine>& lines) {
  Dialect dialect;
  std::tuple<ptrdiff_t, size_t, size_t> best = {PTRDIFF_MIN, 0, 0};
  for (const char separator : {',', '\t', ';', '|'}) {
    const std::vector<RecordShape> shapes = shapes_of(lines, separator);
    const size_t voters = std::ranges::count_if(shapes, [](const RecordShape& shape) { return shape.filled > 0; });
    const auto [votes, width] = votes_and_width(shapes);
    // A wrong separator puts quotes out of place, and may then find records inside a cell that spans lines.
    const std::tuple merit(-std::ranges::count(shapes, false, &RecordShape::splits), votes, width);
    if (votes == 0 || 3 * votes < voters || merit <= best) continue;
    best = merit;
    dialect = {separator, count_title_lines(shapes, width)};
  }
  return dialect;
}

}  // namespace mrf::records
