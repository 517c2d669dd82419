#include "host/options/option_text.h"

#include <gtest/gtest.h>

#include "mrf/plugin/error.hpp"
#include "mrf/plugin/options.hpp"

namespace mrf::options {
namespace {

std::string refusal(const mrf_option& option, const std::string& text) {
  try {
    parse(option, text);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(OptionText, AFlagHasSeveralSpellings) {
  const mrf_option flag = plugin::flag_option("plain", "false", "");
  for (const char* text : {"true", "Yes", "ON", "1"}) EXPECT_EQ(parse(flag, text), 1);
  for (const char* text : {"False", "no", "off", "0"}) EXPECT_EQ(parse(flag, text), 0);
  EXPECT_EQ(refusal(flag, "2"), R"("2" is not true or false)");
}

TEST(OptionText, ANumberIsOfItsTypeAndInItsRange) {
  const mrf_option whole = plugin::integer_option("chains", nullptr, 1, 100, "");
  EXPECT_EQ(parse(whole, "1e2"), 100);
  for (const std::string text : {"", "0", "101", "1.5", "3x", "nan"}) {
    EXPECT_EQ(refusal(whole, text), '"' + text + "\" is not a whole number from 1 to 100");
  }
  EXPECT_EQ(parse(plugin::real_option("damping", nullptr, 0, 1, ""), "0.25"), 0.25);
}

TEST(OptionText, AChoiceIsItsPosition) {
  mrf_option choice = {.type = MRF_OPTION_CHOICE, .choices = "exact|pseudo"};
  EXPECT_EQ(parse(choice, "pseudo"), 1);
  EXPECT_EQ(refusal(choice, "Exact"), R"("Exact" is not one of exact, pseudo)");
  choice.choices = nullptr;
  EXPECT_EQ(refusal(choice, "exact"), "its list of choices is NULL");
}

}  // namespace
}  // namespace mrf::options
