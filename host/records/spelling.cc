#include "host/records/spelling.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "host/files/text.h"

namespace mrf::records {
namespace {

// What is not UTF-8 stays as it is.
std::string normalised(std::string_view name, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_IGNORE | options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(bytes, std::free);
  return length < 0 ? std::string(name) : std::string(bytes, bytes + length);
}

std::string loose_spelling(std::string_view name) {
  std::string plain(files::without_blanks(plain_spelling(name)));
  if (const auto number = files::parse_number(plain)) return fmt::format("{}", *number);
  if (plain.size() > 1 && plain.ends_with('.')) plain.pop_back();
  return plain;
}

std::string value_spelling(std::string_view cell) {
  const std::string_view whole = cell.substr(0, cell.find('.'));
  if (files::parse_number(cell) && cell.find_first_not_of(".0", whole.size()) == cell.npos) return std::string(whole);
  const std::string plain = plain_spelling(cell);
  return plain == "true" || plain == "false" ? plain : std::string(cell);
}

}  // namespace

std::optional<size_t> find_same_value(std::span<const std::string> names, std::string_view cell) {
  const auto is_same = [value = value_spelling(cell)](const std::string& name) {
    return value_spelling(name) == value;
  };
  if (std::ranges::count_if(names, is_same) != 1) return std::nullopt;
  return std::ranges::find_if(names, is_same) - names.begin();
}

void respell(std::span<std::string> header, std::span<const std::string> names) {
  struct Spellings {
    std::set<std::string_view> wanted;
    std::vector<std::string*> columns;
  };
  std::unordered_map<std::string, Spellings> by_plain_spelling;
  for (const std::string& wanted : names) by_plain_spelling[plain_spelling(wanted)].wanted.insert(wanted);
  for (std::string& found : header) by_plain_spelling[plain_spelling(found)].columns.push_back(&found);
  for (const auto& [plain, spellings] : by_plain_spelling) {
    if (plain.empty() || spellings.wanted.size() != 1 || spellings.columns.size() != 1) continue;
    *spellings.columns[0] = *spellings.wanted.begin();
  }
}

std::string plain_spelling(std::string_view name) { return normalised(name, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD); }

std::optional<std::string> lookalikes(std::span<const std::string> names) {
  std::unordered_map<std::string, std::string_view> seen;
  for (const std::string& name : names) {
    const auto [twin, is_new] = seen.emplace(loose_spelling(name), name);
    if (is_new) continue;
    const bool look_the_same = normalised(name, 0) == normalised(twin->second, 0);
    return fmt::format("both \"{}\" and \"{}\"{}, which are taken as different", files::excerpt(twin->second),
                       files::excerpt(name), look_the_same ? " (in another Unicode form)" : "");
  }
  return std::nullopt;
}

}  // namespace mrf::records
