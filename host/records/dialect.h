// The dialect of a CSV file, as its first lines show it.
#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace mrf::records {

struct BufferedLine {
  std::string text;
  std::string_view end;
};

struct Dialect {
  char separator = ',';
  size_t title_lines = 0;
};

// The separator is the one that splits the most records alike, if that is at least a third of them.
Dialect detect_dialect(const std::deque<BufferedLine>& lines);

}  // namespace mrf::records
