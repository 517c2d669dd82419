#include "host/crf/misspellings.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/files/text.h"

namespace mrf::runtime::crf {
namespace {

std::string loosely(std::string_view name) {
  std::string loose(name.substr(0, name.size() - (name.ends_with(".0") ? 2 : 0)));
  for (char& letter : loose)
    letter = letter == ':' ? '=' : letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return loose;
}

std::string sentence_for(std::string_view name, std::string_view known) {
  return fmt::format(R"(The model does not know the input "{}", so it is ignored. It does know "{}".)",
                     files::excerpt(name), files::excerpt(known));
}

}  // namespace

std::optional<std::string> warning_for_separator(std::string_view name, const Dictionary& dictionary) {
  const size_t mark = name.find_first_of(":=");
  if (mark == name.npos) return std::nullopt;
  std::string other(name);
  other[mark] = name[mark] == ':' ? '=' : ':';
  return dictionary.find({0, other}) != kAbsent ? std::optional(sentence_for(name, other)) : std::nullopt;
}

std::optional<std::string> Misspellings::warning_for(std::string_view name, const Dictionary& dictionary) {
  if (known_.empty()) {
    std::set<std::string_view> names;
    for (uint32_t number = 0; number < dictionary.size(); ++number) names.insert(dictionary.name(number));
    for (const std::string_view known : names) {
      const std::string loose = loosely(known);
      known_.emplace(loose, known);
      if (const std::string column = loose.substr(0, loose.find('=')); !known_.contains(column))
        known_.emplace(column, known);
    }
  }
  const auto [first, end] = known_.equal_range(loosely(name));
  if (first == end || std::any_of(first, end, [&](const auto& pair) { return pair.second == name; }))
    return std::nullopt;
  return sentence_for(name, first->second);
}

}  // namespace mrf::runtime::crf
