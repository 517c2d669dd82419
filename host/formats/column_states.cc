#include "host/formats/column_states.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "host/files/text.h"
#include "host/records/spelling.h"

namespace mrf::formats {

void ColumnStates::add(std::string_view cell, int32_t state) {
  if (first_few_.size() < 8) {
    first_few_.emplace_back(cell, state);
  } else {
    rest_.emplace(texts_of_rest_.emplace_front(cell), state);
  }
  if (state >= 0) names_.emplace_back(cell);
}

std::vector<int32_t> natural_order(const std::vector<std::string>& names) {
  std::vector<int32_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](int32_t position) {
    return std::pair(files::parse_number(names[position]).value_or(INFINITY), std::string_view(names[position]));
  };
  std::sort(order.begin(), order.end(), [&](int32_t a, int32_t b) { return key(a) < key(b); });
  return order;
}

bool looks_missing(std::string_view cell, const std::vector<std::string>& names) {
  static const std::set<std::string> kMarks = {"na",  "n/a", "#n/a",    "<na>",    "nan",   "nat",   "null",
                                               "\\n", ".",   "#div/0!", "#value!", "#num!", "#ref!", "#name?"};
  const auto is_it_or_number = [&](const std::string& name) { return name == cell || files::parse_number(name); };
  // These only among numbers. Stata has .a to .z.
  const std::string plain = records::plain_spelling(files::without_blanks(cell));
  const bool is_stand_in = plain.find_first_not_of("-.*") == plain.npos || plain == "none" || plain == "missing" ||
                           (plain.size() == 2 && plain[0] == '.' && plain[1] >= 'a');
  return kMarks.contains(plain) || plain == "?" || plain == "#null!" ||
         (is_stand_in && names.size() > 1 && std::ranges::all_of(names, is_it_or_number));
}

std::optional<std::string> doubt_about_column(std::string_view column, const std::vector<std::string>& names,
                                              uint64_t row_count, std::string_view remedy_for_missing) {
  const auto has = [&](const std::string& what) { return fmt::format("The column \"{}\" has {}.", column, what); };
  if (names.size() > 20 && 2 * names.size() > row_count) {
    return has(
        fmt::format("{} different values in {} rows. If it is an id or a measurement, leave it out or put it in bins",
                    names.size(), row_count));
  }
  for (const std::string& name : names) {
    if (looks_missing(name, names)) {
      return has(
          fmt::format("\"{}\", which is taken for a value. If it marks a missing cell, {}", name, remedy_for_missing));
    }
    const std::string plain = records::plain_spelling(name);
    if (plain == "total" || plain == "grand total") {
      return has(fmt::format("\"{}\", which is taken for a value. Delete any row of totals", name));
    }
  }
  const auto pair = records::lookalikes(names);
  return pair ? std::optional(has(*pair)) : std::nullopt;
}

}  // namespace mrf::formats
