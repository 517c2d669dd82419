// Names are compared byte for byte. These find the ones that a person would take for the same.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mrf::records {

inline bool is_missing(std::string_view cell) {
  return cell.empty() || cell == "?" || cell == "NA" || cell == "#NULL!";
}

// The position of the only name that is the cell's value as another program writes it: 1 for 1.0, or TRUE for True.
std::optional<size_t> find_same_value(std::span<const std::string> names, std::string_view cell);

// A column that differs from one of the names only in its plain spelling, where no other column or name has that
// spelling, takes that name.
void respell(std::span<std::string> header, std::span<const std::string> names);

// One text for all the spellings that differ in letter case, Unicode form or width, or invisible characters.
std::string plain_spelling(std::string_view name);

// `both "x" and "X", which are taken as different`, if two differ only so, or in outer spaces, a last full stop, or the
// way that a number is written.
std::optional<std::string> lookalikes(std::span<const std::string> names);

}  // namespace mrf::records
