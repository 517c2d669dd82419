// The dialect of a CSV file, as its first lines show it.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mrf::records {

struct BufferedLine {
  std::string text;
  std::string_view end;
};

using TextRows = std::vector<std::vector<std::string>>;

struct Dialect {
  char separator = ',';
  size_t title_lines = 0;
  bool may_have_spaces = false;  // Between its columns, though that is not the separator.
  TextRows first_rows = {};      // The first cells of those that the lines hold, from the header on.
};

// The separator that has this name, or is this one character; or 0.
char separator_named(std::string_view name);
inline constexpr const char* kSeparatorNames = "comma, semicolon, tab, bar or space";

// Unless it is given, the separator is the one that splits the most records alike, if that is at least a third of them.
// Spaces are the last resort, since names have them too.
// Records that begin on the skipped lines, which are counted from 1, have no say.
Dialect detect_dialect(const std::deque<BufferedLine>& lines, std::span<const uint64_t> skipped, char separator);

// Whether the first of these rows is unlike the rest in most columns, as a second header is.
bool begins_with_header(const TextRows& rows);

}  // namespace mrf::records
