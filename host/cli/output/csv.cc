#include "host/cli/output/csv.h"

#include <algorithm>

#include "host/records/formula_guard.h"

namespace mrf::cli {
namespace {

// The reader knows four separators, trims spaces and drops a byte order mark.
bool needs_quotes(std::string_view name) {
  const auto special = [](unsigned char byte) {
    return byte < ' ' || byte == ',' || byte == ';' || byte == '|' || byte == '"';
  };
  return name.empty() || name.front() == ' ' || name.back() == ' ' || name.starts_with("\uFEFF") ||
         std::any_of(name.begin(), name.end(), special);
}

}  // namespace

bool is_plain_cell(std::string_view name) { return !needs_quotes(name) && !records::needs_formula_guard(name); }

std::string csv_cell(std::string_view name) {
  std::string cell = records::needs_formula_guard(name) ? "'" : "";
  for (const char letter : name) cell.append(letter == '"' ? 2 : 1, letter);
  return needs_quotes(name) ? '"' + cell + '"' : cell;
}

}  // namespace mrf::cli
