#include "host/cli/flags/dialect_flags.h"

#include "host/cli/output/text.h"
#include "host/files/text.h"
#include "host/records/dialect.h"

namespace mrf::cli {

Flags dialect_flags(TableDialect& dialect) {
  const auto separate = [&dialect](const std::string& text) {
    dialect.separator = records::separator_named(text);
    if (dialect.separator == '\0') throw UsageError(fmt::format("it must be {}", records::kSeparatorNames));
  };
  const auto skip = [&dialect](const std::string& text) {
    for (const std::string& line : split(text, ',')) {
      dialect.skip_lines.push_back(parse_count(std::string(files::without_blanks(line)), 1, UINT32_MAX));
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
