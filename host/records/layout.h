// How a table was saved, as its first lines show.
#pragma once

#include <deque>
#include <string>
#include <string_view>

namespace mrf::records {

struct HeldLine {
  std::string text;
  std::string_view end;
};

struct Layout {
  char separator = ',';
  size_t title_lines = 0;
};

// The separator is the one that splits the most records alike, if that is at least a third of them.
Layout find_layout(const std::deque<HeldLine>& lines);

}  // namespace mrf::records
