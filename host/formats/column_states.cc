#include "host/formats/column_states.h"

#include <fmt/core.h>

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

std::optional<std::string> doubt_about_column(std::string_view column, const std::vector<std::string>& names,
                                              uint64_t row_count) {
  const auto has = [&](const std::string& what) { return fmt::format("The column \"{}\" has {}.", column, what); };
  if (names.size() > 20 && 2 * names.size() > row_count) {
    return has(
        fmt::format("{} different values in {} rows. If it is an id or a measurement, leave it out or put it in bins",
                    names.size(), row_count));
  }
  static const std::set<std::string> kLooksMissing = {"na", "n/a", "#n/a", "nan", "null", "\\n"};
  for (const std::string& name : names) {
    const std::string plain = records::plain_spelling(name);
    if (kLooksMissing.contains(plain)) {
      return has(fmt::format("\"{}\", which is taken for a value. A missing cell is empty, ? or NA", name));
    }
    if (plain == "total" || plain == "grand total") {
      return has(fmt::format("\"{}\", which is taken for a value. Delete any row of totals", name));
    }
  }
  const auto pair = records::lookalikes(names);
  return pair ? std::optional(has(*pair)) : std::nullopt;
}

}  // namespace mrf::formats
