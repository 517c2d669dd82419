// A command's flags, as plain data. Only arguments.cc pays for compiling the parser.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace mrf::cli {

// Wrong usage, for which the program exits with status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What a flag would have no effect without. The help says it, and giving the flag without it is wrong usage.
struct Prerequisite {
  std::string text;  // Follows "needs": "--task mmap".
  std::function<bool()> is_met;
};

// No file that is written may be one that is read, or be written twice.
enum class FileUse { kUnguarded, kRead, kWritten };

template <class T>
inline constexpr FileUse kFileUseOf = std::is_same_v<T, std::filesystem::path> ? FileUse::kRead : FileUse::kUnguarded;

struct Flag {
  std::string names;        // "-o,--output"; or, with no dash, a positional argument such as "MODEL".
  std::string placeholder;  // For the help. A switch has none.
  std::string help;
  std::function<void(const std::string& value)> take;  // May throw a UsageError, to which the name is added.
  bool is_required = false;
  bool repeats = false;  // Otherwise the last one counts.
  std::string group = "Flags";
  std::vector<Prerequisite> needs = {};
  FileUse file_use = FileUse::kUnguarded;

  Flag required() && {
    is_required = true;
    return std::move(*this);
  }

  Flag as(FileUse use) && {
    file_use = use;
    return std::move(*this);
  }

  Flag needing(Prerequisite need) && {
    needs.push_back(std::move(need));
    return std::move(*this);
  }
};

using Flags = std::vector<Flag>;

inline Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Under a heading of the help.
Flags in_group(const char* group, Flags flags);
Flags all_needing(const Prerequisite& need, Flags flags);

// Each throws a UsageError that says what it wants.
uint64_t parse_count(const std::string& text, uint64_t minimum, uint64_t maximum);  // Also 1e6.
double parse_real(const std::string& text);                                         // Finite, and not negative.
uint64_t parse_bytes(const std::string& text);                                      // 512M, 1.5GiB

template <class T>
void parse_into(const std::string& text, T& target) {
  if constexpr (std::is_integral_v<T>) {
    target = static_cast<T>(parse_count(text, 0, std::numeric_limits<T>::max()));
  } else if constexpr (std::is_floating_point_v<T>) {
    target = parse_real(text);
  } else {
    if (text.empty()) throw UsageError("the value is empty");
    target = text;
  }
}

template <class T>
void parse_into(const std::string& text, std::optional<T>& target) {
  parse_into(text, target.emplace());
}

// In all of these the target holds the default, and outlives the flag.

// For text, a path, a count, a real that is not negative, or an optional of one.
template <class T>
Flag flag(std::string names, std::string placeholder, std::string help, T& target) {
  return {.names = std::move(names),
          .placeholder = std::move(placeholder),
          .help = std::move(help),
          .take = [&target](const std::string& text) { parse_into(text, target); },
          .file_use = kFileUseOf<T>};
}

// One that may be given many times.
template <class T>
Flag flag(std::string names, std::string placeholder, std::string help, std::vector<T>& targets) {
  return {.names = std::move(names),
          .placeholder = std::move(placeholder),
          .help = std::move(help),
          .take = [&targets](const std::string& text) { parse_into(text, targets.emplace_back()); },
          .repeats = true,
          .file_use = kFileUseOf<T>};
}

template <class T>
Flag positional(const std::string& name, std::string help, T& target) {
  return flag(name, "", std::move(help), target).required();
}

Flag switch_flag(std::string names, std::string help, bool& target);

// A whole number from 1.
template <class T>
Flag count_flag(std::string names, std::string help, T& target, uint64_t most = std::numeric_limits<T>::max()) {
  return {std::move(names), "N", std::move(help),
          [&target, most](const std::string& text) { target = static_cast<T>(parse_count(text, 1, most)); }};
}

// One of a few words, in any letter case.
Flag choice_flag(std::string names, const std::vector<std::string>& choices, const std::string& help,
                 std::string& target);

// Names between commas, with double quotes round one that has a comma. It may be given many times.
Flag list_flag(std::string names, std::string help, std::vector<std::string>& target);

// --format
Flag format_flag(std::string& target, const std::vector<std::string>& choices = {"text", "json"});

// Splits NAME=VALUE at the first '='.
std::pair<std::string, std::string> parse_pair(const std::string& text, const char* form);

}  // namespace mrf::cli
