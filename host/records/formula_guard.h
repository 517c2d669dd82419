// A spreadsheet runs a cell such as =A1+1 or @SUM(B:B), even one in quotes. So such a name is written with an
// apostrophe before it, which the reader takes off again.
#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>

namespace mrf::records {

// A number, and a sign alone, are no formulas. Apostrophes are passed over, so that a name that begins with one of its
// own gets another, and every name comes back as it was.
inline bool needs_formula_guard(std::string_view name) {
  name.remove_prefix(std::min(name.size(), name.find_first_not_of("' \t\r\n")));
  if (name.size() < 2) return false;
  if (name[0] != '+' && name[0] != '-') return name[0] == '=' || name[0] == '@';
  if (name[1] != '.' && (name[1] < '0' || name[1] > '9')) return true;
  double number = 0;
  return std::from_chars(&name[1], name.data() + name.size(), number).ptr != name.data() + name.size();
}

inline std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && needs_formula_guard(cell) ? cell.substr(1) : cell;
}

}  // namespace mrf::records
