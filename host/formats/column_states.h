// The values that have been seen in one column of a table, and the state that each stands for.
#pragma once

#include <cstdint>
#include <forward_list>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace mrf::formats {

class ColumnStates {
 public:
  ColumnStates() = default;
  ColumnStates(ColumnStates&&) = default;  // A copy would point to the texts of the original.

  // Most columns have a few short values, which are quicker to compare than to hash.
  std::optional<int32_t> find(std::string_view cell) const {
    for (const auto& [text, state] : first_few_) {
      if (text.size() == cell.size() && (cell.empty() || text[0] == cell[0]) && (cell.size() < 2 || text == cell))
        return state;
    }
    const auto found = rest_.find(cell);
    return found != rest_.end() ? std::optional(found->second) : std::nullopt;
  }

  void add(std::string_view cell, int32_t state);

  // The values that are not missing, in the order that they were added.
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::pair<std::string, int32_t>> first_few_;
  std::forward_list<std::string> texts_of_rest_;
  std::unordered_map<std::string_view, int32_t> rest_;
  std::vector<std::string> names_;
};

// Positions in `names`: the numbers first, by size, and then the rest by their bytes.
std::vector<int32_t> natural_order(const std::vector<std::string>& names);

// Whether some program writes this for a missing cell, in a column with those values.
bool looks_missing(std::string_view cell, const std::vector<std::string>& names);
inline constexpr const char* kMissingFlag = "say so with --missing";

// A sentence on why these may not be the categories that the user meant, if there is a reason.
std::optional<std::string> doubt_about_column(std::string_view column, const std::vector<std::string>& names,
                                              uint64_t row_count, std::string_view remedy_for_missing = kMissingFlag);

}  // namespace mrf::formats
