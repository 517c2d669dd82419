// `predict`, and soft evidence.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

using testing::HasSubstr;

// With numbers cut to three decimals.
std::string predicted(const Shell& shell, const std::string& rows, const std::string& flags) {
  return shell.output("printf '" + rows + "' | mrf predict rain.json - " + flags +
                      " >out.csv && sed -E 's/(\\.[0-9]{3})[0-9]+/\\1/g' out.csv");
}

TEST(Predict, GivesAColumnForEachStateAndKeepsOthers) {
  EXPECT_EQ(
      predicted(Shell(), R"(id;Wet\n=a;yes\n"b,c";no\n;;\nd;?\n)", "--query Rain --keep id --likelihood Rain=1,3"),
      "id,Rain=no,Rain=yes\n'=a,0.142,0.857\n\"b,c\",0.857,0.142\nd,0.571,0.428\n");
}

TEST(Predict, FillsTheGapsInTheOrderOfTheFile) {
  const Shell shell;
  EXPECT_EQ(predicted(shell, R"(Wet,Rain\nyes,\n,no\n)", "--task map"), "Wet,Rain\nyes,yes\nno,no\n");
  EXPECT_EQ(predicted(shell, R"(Wet\nyes\n)", "--task map"), "Wet,Rain\nyes,yes\n");
  EXPECT_EQ(predicted(shell, R"(Wet\nyes\n)", "--task mmap --query Rain"), "Rain\nyes\n");
  EXPECT_EQ(predicted(shell, R"(Wet\nyes\n)", "--task pr"), "log_z\n-1.427\n");
}

TEST(Predict, AHiddenColumnCanBeKeptBesideItsPrediction) {
  EXPECT_EQ(predicted(Shell(), R"(Rain,Wet\nno,yes\n)", "--hidden Rain --keep Rain --query Rain"),
            "Rain,Rain=no,Rain=yes\nno,0.333,0.666\n");
}

TEST(Predict, ARowOfEmptyCellsIsACaseIfNoOtherColumnCouldShowIt) {
  const Outcome outcome = Shell().run(R"(printf 'Rain,Wet\n\n,\nyes,\n' | mrf predict rain.json - --task map)");
  EXPECT_EQ(outcome.out, "Rain,Wet\nno,no\nyes,yes\n");
  EXPECT_THAT(outcome.err, HasSubstr("Line 3 of standard input has only empty cells"));
}

TEST(Predict, AnImpossibleRowIsNamedAndLeavesNoFile) {
  const Shell shell;
  const std::string command =
      R"(printf 'Rain,Wet\nno,no\nno,yes\n' | mrf predict rain.json - --likelihood Wet=1,0 --task map)";
  const Outcome refused = shell.run(command + " -o out.csv || ls out.csv");
  EXPECT_THAT(refused.err, HasSubstr("line 3: the row is impossible"));
  EXPECT_EQ(refused.out, "");
  EXPECT_EQ(shell.run(command + " --allow-impossible").out, "Rain,Wet\nno,no\n,\n");
}

TEST(Predict, SaysWhatIsWrong) {
  const Shell shell;
  const auto error = [&](const std::string& rows, const std::string& flags) {
    return shell.run("printf '" + rows + "' | mrf predict rain.json - " + flags).err;
  };
  EXPECT_THAT(error(R"(Wet\nmaybe\n)", ""), HasSubstr("line 2, column \"Wet\""));
  EXPECT_THAT(error(R"(Sun\nyes\n)", ""), HasSubstr("no column is named after a variable"));
  EXPECT_THAT(error(R"(Wet\nyes\n)", "--keep id"), HasSubstr("\"id\""));
  EXPECT_THAT(error(R"(Wet\nyes\n)", "--task map --keep Wet"), HasSubstr("two columns would be named"));
  EXPECT_THAT(error(R"(Wet\nyes\n)", "--backend gibbs"), HasSubstr("approximate"));
}

TEST(Predict, ALongFileGivesTheSameOnAnyThreads) {
  const Shell shell;
  shell.output("mrf sample students.json -n 50000 -o rows.csv");
  const auto digest = [&](const char* threads) {
    return shell.output(std::string("mrf predict students.json rows.csv --hidden A,C -o out.csv --threads ") + threads +
                        " && wc -l <out.csv && cksum <out.csv");
  };
  EXPECT_THAT(digest("1"), testing::StartsWith("50001\n"));
  EXPECT_EQ(digest("1"), digest("3"));
}

TEST(Likelihood, MultipliesTheMeasure) {
  const Shell shell;
  const auto answer =
      nlohmann::json::parse(shell.output("mrf infer rain.json --likelihood 'Wet=0.2, 0.8' --format json"));
  EXPECT_NEAR(answer["marginals"]["Rain"]["yes"], 0.136 / 0.344, 1e-14);
  EXPECT_EQ(shell.output("mrf sample rain.json -n 2 --likelihood Wet=0,1 --likelihood Rain=5,0"),
            "Rain,Wet\nno,yes\nno,yes\n");
  EXPECT_THAT(shell.run("mrf infer rain.json --likelihood Wet=1").err, HasSubstr("1 value, and it has 2 states"));
  EXPECT_EQ(shell.run("mrf infer rain.json --likelihood Wet=1,-1").status, 2);
}

}  // namespace
}  // namespace mrf::test
