// Names are compared byte for byte. These find the ones that a person would take for the same.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mrf::records {

// One text for all the spellings that differ in letter case, Unicode form or width, or invisible characters.
std::string plain_spelling(std::string_view name);

// `both "x" and "X", which are taken as different`, if two differ only so, or in outer spaces, a last full stop, or the
// way that a number is written.
std::optional<std::string> lookalikes(std::span<const std::string> names);

}  // namespace mrf::records
