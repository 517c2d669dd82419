// Whatever a name holds, it comes out of every command as text.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "host/cli/output/csv.h"
#include "host/cli/output/text.h"
#include "host/files/descriptor.h"
#include "tests/support/program.h"

namespace mrf::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

const std::vector<std::string> kOddNames = {
    "say \"no\"", "a,b",  "a;b|c", "two\nlines", "a\tb", " padded ", "<b>&amp;", "back\\N\\", "\033[2J", "=1+1",
    "+SUM(A1)",   "-2+3", "@x",    "'=quoted",   "-1",   "<5",       ">=7.5",    "{}%s",      "雨"};

// A variable for each name, with two of the names as its states.
class OddNames : public testing::Test, protected Shell {
 protected:
  static const std::string& name(size_t index) { return kOddNames[index % kOddNames.size()]; }

  void SetUp() override {
    json model;
    for (size_t i = 0; i < kOddNames.size(); ++i) {
      model["variables"].push_back({{"name", name(i)}, {"states", json::array({name(i + 1), name(i + 2)})}});
      if (i > 0) model["factors"].push_back({{"scope", json::array({name(i - 1), name(i)})}, {"values", {2, 1, 1, 2}}});
    }
    write("odd.json", model.dump());
    output("mrf sample odd.json -n 200 -o rows.csv");
  }

  json parsed(const std::string& command) const { return json::parse(output(command + " --format json")); }

  void expect_all_names_in(const std::string& model) const {
    const json marginals = parsed("mrf infer " + model)["marginals"];
    ASSERT_EQ(marginals.size(), kOddNames.size());
    for (size_t i = 0; i < kOddNames.size(); ++i) {
      const json& states = marginals.at(name(i));
      EXPECT_TRUE(states.size() == 2 && states.contains(name(i + 1)) && states.contains(name(i + 2))) << states;
    }
  }

  static void expect_no_formula_in(const std::string& csv) {
    EXPECT_THAT(csv, testing::Not(testing::ContainsRegex("(^|[,\n])\"?(=|@|\\+|-2)")));
    EXPECT_THAT(csv, HasSubstr("'=1+1"));
  }
};

TEST_F(OddNames, SurviveJsonAndOurOwnFiles) {
  output("mrf convert odd.json odd.mrf --form log-linear && mrf convert odd.mrf again.json");
  expect_all_names_in("again.json");
  const json cliques = parsed("mrf describe odd.json")["maximal_cliques"];
  EXPECT_EQ(cliques[3], json::array({name(3), name(4)}));
}

TEST_F(OddNames, ComeBackFromSamples) {
  expect_no_formula_in(read("rows.csv"));
  output("mrf sample odd.json -n 200 | mrf fit - -o fitted.json");
  expect_all_names_in("fitted.json");
  EXPECT_EQ(parsed("mrf sample odd.json -n 200 | mrf score odd.json -")["rows"], 200);
}

TEST_F(OddNames, ComeBackFromATransitionMatrix) {
  json model;
  model["variables"].push_back({{"name", "=1+1"}, {"states", kOddNames}});
  write("one.json", model.dump());
  expect_no_formula_in(output("mrf chain one.json --matrix | tee matrix.csv"));
  EXPECT_EQ(parsed("mrf chain matrix.csv")["states"], parsed("mrf chain one.json")["states"]);
}

TEST_F(OddNames, SurviveACrf) {
  output(R"(mrf crf train rows.csv --targets '"a,b",=1+1,"back\\N\\"' -o odd.crf --plot curve.csv)");
  const json targets = parsed("mrf describe odd.crf")["targets"];
  EXPECT_THAT(targets.at("a,b").get<std::vector<std::string>>(), testing::UnorderedElementsAre(name(2), name(3)));
  EXPECT_TRUE(targets.contains("back\\N\\"));
  EXPECT_TRUE(parsed("mrf crf eval odd.crf rows.csv")["labels"].contains("a,b=two\nlines"));
  expect_no_formula_in(output("mrf crf tag odd.crf rows.csv --marginals"));
  EXPECT_THAT(read("curve.csv"), testing::MatchesRegex("[a-z_,]+\n[-+0-9.e,\n]+"));
  for (const char* command : {"mrf describe odd.crf", "mrf crf eval odd.crf rows.csv"}) {
    EXPECT_THAT(output(command), testing::AllOf(HasSubstr("two␊lines"), testing::Not(HasSubstr("\033"))));
  }
}

TEST_F(OddNames, KeepToTheirLinesInText) {
  for (const char* flags : {"--all", "--task map"}) {
    const std::string text = output(std::string("mrf infer odd.json ") + flags);
    for (const std::string& odd : kOddNames) EXPECT_THAT(text, HasSubstr('\n' + cli::printable(odd)));
    EXPECT_THAT(text, testing::Not(HasSubstr("\033")));
  }
  EXPECT_EQ(output("mrf describe odd.json --blanket 'a;b|c'"), "The Markov blanket of a;b|c is {a,b, two␊lines}.\n");
}

TEST_F(OddNames, CannotSteerATerminalEvenAsCsv) {
  files::Descriptor terminal(::posix_openpt(O_RDWR | O_NOCTTY), "a terminal", "open");
  ASSERT_EQ(::unlockpt(terminal.number()), 0);
  output(std::string("mrf sample odd.json -n 1 >") + ::ptsname(terminal.number()));
  std::string shown;
  for (char byte = 0; !shown.ends_with("雨"); shown += byte) terminal.read(&byte, 1);
  EXPECT_THAT(shown, testing::AllOf(HasSubstr("␛[2J"), testing::Not(HasSubstr("\033"))));
}

TEST_F(OddNames, KeepToOneLineInAMessage) {
  for (const char* command : {"mrf infer 'a\nb\033.uai'", "mrf infer odd.json --observe 'a\nb\033=1'",
                              "mrf convert odd.json 'a\nb\033/m.uai'", "mrf plugin new 'a\nb\033'"}) {
    const std::string message = run(command).err;
    EXPECT_THAT(message, HasSubstr("a␊b␛"));
    EXPECT_EQ(message.find('\n'), message.size() - 1);
  }
}

TEST_F(OddNames, AreTextInAPicture) {
  const std::string svg = output("mrf draw odd.json --marginals --observe '@x=-1' --format svg");
  for (const char* text :
       {">say &quot;no&quot;<", ">two␊lines<", ">&lt;b&gt;&amp;amp;<", ">back\\N\\<", ">␛[2J<", ">雨<"}) {
    EXPECT_THAT(svg, HasSubstr(text));
  }
  write("blank.json", R"({"variables": [{"name": " ", "states": ["\uffff", " "]}]})");
  EXPECT_THAT(output("mrf draw blank.json --format svg && mrf draw blank.json --marginals --format svg"),
              HasSubstr("0.500"));
}

TEST_F(OddNames, OfFoldersAreQuotedInCommandsAndStayOutOfCode) {
  const std::string advice = output(R"(mrf plugin new "it's \"\$HOME\"; x/mine" | grep -m1 cmake)");
  EXPECT_EQ(output("cmake() { echo \"$2\"; }\n" + advice), "it's \"$HOME\"; x/mine\n");
  EXPECT_THAT(output("cat it*/mine/*"), testing::Not(HasSubstr("HOME")));
}

TEST(CsvCell, GuardsFormulasAndNothingElse) {
  for (const char* plain : {"-1", "+2.5e-3", "-.5", "-", "+", "<5", ">=7.5", "12+", "a=b", "it's", "'tis"}) {
    EXPECT_EQ(cli::csv_cell(plain), plain);
    EXPECT_TRUE(cli::is_plain_cell(plain));
  }
  for (const std::string formula : {"=A1", "+A1", "-A1", "@A1", "-1+2", "--", "-inf", "'=A1"}) {
    EXPECT_EQ(cli::csv_cell(formula), '\'' + formula);
    EXPECT_FALSE(cli::is_plain_cell(formula));
  }
  EXPECT_EQ(cli::csv_cell("\t=A1"), "\"'\t=A1\"");
  EXPECT_EQ(cli::csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(cli::csv_cell(" a"), "\" a\"");
}

}  // namespace
}  // namespace mrf::test
