#include "host/records/spelling.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <cstdlib>
#include <memory>
#include <unordered_map>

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

}  // namespace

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
