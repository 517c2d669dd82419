#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>
#include <random>

#include "host/cli/output/json_writer.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"

namespace mrf::cli {
namespace {

template <class Print>
std::string printed(const Print& print) {
  std::string text;
  Output out([&](std::string_view bytes) { text += bytes; });
  print(out);
  out.flush();
  return text;
}

TEST(CliOutput, KeepsTheOrderOfSmallAndLargePieces) {
  const std::string large(200000, 'x');
  EXPECT_EQ(printed([&](Output& out) {
              out.write('a');
              out.write(large);
              for (const char letter : large) out.write(letter);
              out.print("{}", 1);
            }),
            'a' + large + large + '1');
}

TEST(JsonWriter, Nests) {
  const std::string text = printed([](Output& out) {
    JsonWriter json(out);
    json.object([&] {
      json.key("a").values(std::vector{0.1, std::nan(""), -HUGE_VAL});
      json.key("b").object([] {});
      json.member("c", true);
      json.member("d", UINT64_MAX);
      json.member("e", "é\"\\\n\xFF");
    });
  });
  EXPECT_EQ(text, R"({"a": [0.1, null, null], "b": {}, "c": true, "d": 18446744073709551615, "e": "é\"\\\u000a\ufffd"})"
                  "\n");
}

TEST(JsonWriter, AnyBytesGiveValidJsonAndAnyNumberSurvives) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string name(random() % 6, ' ');
    for (char& byte : name) byte = static_cast<char>(random());
    const double number = std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 2000) - 1100);
    const std::string text = printed([&](Output& out) {
      JsonWriter json(out);
      json.object([&] { json.member(name, number); });
    });
    EXPECT_EQ(nlohmann::json::parse(text).front().get<double>(), number);
  }
}

TEST(Table, AlignsByColumnsNotBytes) {
  Table table("lr");
  table.add({"é", "1", "x"});
  table.add({"雨天", "100"});
  table.add({"a long last cell"});
  EXPECT_EQ(printed([&](Output& out) { table.print(out); }), "é       1  x\n雨天  100\na long last cell\n");
}

TEST(CliText, NamesCannotSteerATerminal) {
  EXPECT_EQ(printable("é\033[2J\n\xC2\x9B\xFF"), "é␛[2J␊\uFFFD\uFFFD");
  EXPECT_EQ(printable("a\tb\r\n", "\t\n"), "a\tb␍\n");
}

TEST(CliText, Figures) {
  EXPECT_EQ(grouped(1002003), "1,002,003");
  EXPECT_EQ(exp_text(std::log(24202420)), "24202420");
  EXPECT_EQ(exp_text(2000 * std::numbers::ln10), "1e+2000");
  EXPECT_EQ(exp_text(-1999.5 * std::numbers::ln10), "3.16228e-2000");
  EXPECT_EQ(probability_text(4.1e-6), "4.1e-06");
  EXPECT_EQ(bar(0.125), "██▌");
  EXPECT_THAT(likeliest(std::vector{0.1, 0.3, 0.2, 0.4}, 2), testing::ElementsAre(1, 3));
}

}  // namespace
}  // namespace mrf::cli
