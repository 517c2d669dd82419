#include "host/options/option_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <locale>
#include <sstream>

#include "mrf/plugin/error.hpp"

namespace mrf::options {
namespace {

[[noreturn]] void refuse(const std::string& text, const std::string& wanted) {
  throw Error(MRF_INVALID, fmt::format("\"{}\" is not {}", text, wanted));
}

double parse_flag(const std::string& text) {
  std::string word = text;
  for (char& letter : word) letter = std::tolower(letter, std::locale::classic());
  if (word == "true" || word == "yes" || word == "on" || word == "1") return 1;
  if (word == "false" || word == "no" || word == "off" || word == "0") return 0;
  refuse(text, "true or false");
}

double parse_number(const mrf_option& option, const std::string& text) {
  double number = NAN;
  const bool read = std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size();
  const bool whole = option.type == MRF_OPTION_INTEGER;
  if (read && number >= option.minimum && number <= option.maximum && (!whole || number == std::floor(number)))
    return number;
  refuse(text, fmt::format("a {}number from {} to {}", whole ? "whole " : "", option.minimum, option.maximum));
}

double parse_choice(const mrf_option& option, const std::string& text) {
  if (option.choices == nullptr) throw Error(MRF_INVALID, "its list of choices is NULL");
  const std::vector<std::string> choices = choices_of(option);
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found != choices.end()) return static_cast<double>(found - choices.begin());
  std::string listed;
  for (const std::string& choice : choices) listed += (listed.empty() ? "" : ", ") + choice;
  refuse(text, "one of " + listed);
}

}  // namespace

std::vector<std::string> choices_of(const mrf_option& option) {
  if (option.type == MRF_OPTION_FLAG) return {"false", "true"};
  std::istringstream list(option.type == MRF_OPTION_CHOICE && option.choices != nullptr ? option.choices : "");
  std::vector<std::string> choices;
  for (std::string choice; std::getline(list, choice, '|');) choices.push_back(choice);
  return choices;
}

double parse(const mrf_option& option, const std::string& text) {
  switch (option.type) {
    case MRF_OPTION_FLAG:
      return parse_flag(text);
    case MRF_OPTION_INTEGER:
    case MRF_OPTION_REAL:
      return parse_number(option, text);
    case MRF_OPTION_CHOICE:
      return parse_choice(option, text);
    default:
      return 0;
  }
}

}  // namespace mrf::options
