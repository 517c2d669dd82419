#include "host/cli/flags/dialect_flags.h"

#include <map>

#include "host/cli/output/text.h"

namespace mrf::cli {

Flags dialect_flags(TableDialect& dialect) {
  const auto separate = [&dialect](const std::string& text) {
    const std::map<std::string, char> named = {
        {"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}};
    for (const auto& [name, letter] : named) {
      if (text == name || text == std::string(1, letter)) return void(dialect.separator = letter);
    }
    throw UsageError("it must be comma, semicolon, tab, bar or space");
  };
  const auto skip = [&dialect](const std::string& text) {
    for (const std::string& line : split(text, ',')) {
      dialect.skipped_lines.push_back(parse_count(std::string(trimmed(line)), 1, UINT32_MAX));
    }
  };
  const auto miss = [&dialect](const std::string& text) { dialect.missing.push_back(text); };
  return {{.names = "--missing",
           .placeholder = "TEXT",
           .help = "One more text that marks a missing cell; may be repeated",
           .take = miss,
           .repeats = true},
          {"--separator", "NAME", "comma, semicolon, tab, bar or space (default: as it looks)", separate},
          {.names = "--skip-lines",
           .placeholder = "N,M",
           .help = "Leave out the rows that begin on these lines",
           .take = skip,
           .repeats = true}};
}

}  // namespace mrf::cli
