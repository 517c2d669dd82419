#include "host/cli/flags/flag.h"

#include <fmt/ranges.h>
#include <strings.h>

#include <charconv>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "host/cli/output/text.h"
#include "host/files/text.h"

namespace mrf::cli {
namespace {

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [after, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || after != text.data() + text.size()) return std::nullopt;
  return number;
}

bool same_letters(const std::string& first, const std::string& second) {
  return ::strcasecmp(first.c_str(), second.c_str()) == 0;
}

void parse_names(const std::string& text, std::vector<std::string>& names) {
  for (std::istringstream list(text + ','); (list >> std::ws).peek() != EOF;) {
    std::string quoted;
    std::string bare;
    if (list.peek() == '"') list >> std::quoted(quoted);
    if (!std::getline(list, bare, ',')) throw UsageError(fmt::format("a quotation mark is not closed in {}", text));
    if (names.emplace_back(quoted.append(files::without_blanks(bare))).empty()) {
      throw UsageError(fmt::format("\"{}\" has an empty name", text));
    }
  }
}

}  // namespace

Flags in_group(const char* group, Flags flags) {
  for (Flag& flag : flags) flag.group = group;
  return flags;
}

Flags all_needing(const Prerequisite& need, Flags flags) {
  for (Flag& flag : flags) flag.needs.push_back(need);
  return flags;
}

uint64_t parse_count(const std::string& text, uint64_t minimum, uint64_t maximum) {
  std::optional<uint64_t> count = whole_text_as<uint64_t>(text);
  if (const double real = whole_text_as<double>(text).value_or(-1); real >= 0 && real < 0x1p53) {
    if (real == std::floor(real)) count = static_cast<uint64_t>(real);
  }
  if (count && *count >= minimum && *count <= maximum) return *count;
  throw UsageError(maximum >= UINT32_MAX && !count
                       ? fmt::format("expected a whole number, {} or more, but got \"{}\"", minimum, text)
                       : fmt::format("expected a whole number from {} to {}, but got \"{}\"", minimum, maximum, text));
}

double parse_real(const std::string& text) {
  const double real = whole_text_as<double>(text).value_or(-1);
  if (real >= 0 && std::isfinite(real)) return real;
  throw UsageError(fmt::format("expected a number, 0 or more, but got \"{}\"", text));
}

uint64_t parse_bytes(const std::string& text) {
  double bytes = 0;
  const char* after = std::from_chars(text.data(), text.data() + text.size(), bytes).ptr;
  const std::string unit(files::without_blanks(after));
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    for (const char* suffix : {"", "B", "iB"}) {
      if (same_letters(unit, prefix + suffix) && bytes >= 1 && bytes < 0x1p63) return static_cast<uint64_t>(bytes);
    }
    bytes *= 1024;
  }
  throw UsageError(fmt::format("expected a size such as 512M or 8G, but got \"{}\"", text));
}

Flag switch_flag(std::string names, std::string help, bool& target) {
  return {std::move(names), "", std::move(help), [&target](const std::string&) { target = true; }};
}

Flag choice_flag(std::string names, const std::vector<std::string>& choices, const std::string& help,
                 std::string& target) {
  const auto take = [choices, &target](const std::string& text) {
    const auto chosen = std::find_if(choices.begin(), choices.end(),
                                     [&](const std::string& choice) { return same_letters(choice, text); });
    if (chosen == choices.end()) {
      throw UsageError(fmt::format("expected one of {}, but got \"{}\"", fmt::join(choices, ", "), text));
    }
    target = *chosen;
  };
  return {std::move(names), fmt::to_string(fmt::join(choices, "|")),
          target.empty() ? help : fmt::format("{} (default: {})", help, target), take};
}

Flag list_flag(std::string names, std::string help, std::vector<std::string>& target) {
  const auto take = [&target](const std::string& text) { parse_names(text, target); };
  return {.names = std::move(names), .placeholder = "A,B", .help = std::move(help), .take = take, .repeats = true};
}

Flag format_flag(std::string& target, const std::vector<std::string>& choices) {
  return choice_flag("--format", choices, "How to print the result", target);
}

std::pair<std::string, std::string> parse_pair(const std::string& text, const char* form) {
  const size_t sign = text.find('=');
  if (sign == text.npos) throw UsageError(fmt::format("expected {}, but got \"{}\"", form, text));
  return {text.substr(0, sign), text.substr(sign + 1)};
}

}  // namespace mrf::cli
