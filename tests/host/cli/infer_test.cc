// `infer` and `sample`.
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

json inferred(const Shell& shell, const std::string& words) {
  return json::parse(shell.output("mrf infer --format json " + words));
}

TEST(Infer, MarginalsUnderEvidence) {
  const json answer = inferred(Shell(), "rain.json --observe Wet=yes --backend enumeration");
  EXPECT_EQ(answer["backend"], "enumeration");
  EXPECT_EQ(answer["quality"], "exact");
  EXPECT_EQ(answer["warnings"], json::array());
  EXPECT_NEAR(answer["log_z"], std::log(0.24), 1e-14);
  EXPECT_NEAR(answer["marginals"]["Rain"]["yes"], 2.0 / 3, 1e-14);
  EXPECT_EQ(answer["marginals"]["Wet"], json({{"no", 0}, {"yes", 1}}));
}

TEST(Infer, JointRunsLastVariableFastest) {
  const json joint = inferred(Shell(), "rain.json --joint Wet,Rain")["joint"];
  EXPECT_EQ(joint["variables"], json::array({"Wet", "Rain"}));
  EXPECT_THAT(joint["probabilities"].get<std::vector<double>>(),
              testing::Pointwise(testing::DoubleNear(1e-14), {0.72, 0.04, 0.08, 0.16}));
}

TEST(Infer, BestAssignments) {
  const Shell shell;
  const json best = inferred(shell, "rain.json --task map --best 2");
  EXPECT_EQ(best["assignment"], json({{"Rain", "no"}, {"Wet", "no"}}));
  EXPECT_NEAR(best["log_measure"], std::log(0.72), 1e-14);
  EXPECT_EQ(best["runners_up"][0]["assignment"], json({{"Rain", "yes"}, {"Wet", "yes"}}));

  const json wet = inferred(shell, "rain.json --task mmap --query Wet");
  EXPECT_EQ(wet["assignment"], json({{"Wet", "no"}}));
  EXPECT_NEAR(wet["log_measure"], std::log(0.76), 1e-14);
}

TEST(Infer, EvidenceComesFromFilesAndFlags) {
  const Shell shell;
  shell.write("wet.evid", "1 1 1");
  shell.write("wet.json", R"({"Wet": "yes"})");
  EXPECT_EQ(inferred(shell, "rain.json --evidence wet.evid"), inferred(shell, "rain.json --observe Wet=yes"));
  EXPECT_NEAR(inferred(shell, "rain.json --evidence wet.json --observe Rain=no")["log_z"], std::log(0.08), 1e-14);
  EXPECT_THAT(shell.refusal("mrf infer rain.json --evidence wet.evid --observe Wet=no"), HasSubstr("impossible"));
}

TEST(Infer, ApproximateAnswerSaysSo) {
  const Shell shell;
  const json answer = inferred(shell, "rain.json --backend gibbs --set plain=true --set sweeps=20000");
  EXPECT_EQ(answer["quality"], "converged");
  EXPECT_NEAR(answer["marginals"]["Wet"]["yes"], 0.24, 6 * answer["standard_errors"]["Wet"]["yes"].get<double>());

  shell.write("stuck.uai", "MARKOV 2 2 2 1 2 0 1 4 1 0 0 1");
  const std::string stuck = " stuck.uai --backend gibbs --set plain=true --set sweeps=100";
  EXPECT_THAT(shell.output("mrf infer" + stuck), HasSubstr("gibbs, approximate, unconverged"));
  EXPECT_THAT(shell.run("mrf sample -n 100" + stuck).err, HasSubstr("warning: The run of gibbs is unconverged"));
}

TEST(Infer, StartMayBeAListOrAnEarlierAnswer) {
  const Shell shell;
  shell.output("mrf infer rain.json --task map --format json >best.json");
  EXPECT_EQ(inferred(shell, "rain.json --start best.json"), inferred(shell, "rain.json --start Rain=no,Wet=no"));
  EXPECT_THAT(shell.refusal("mrf infer rain.json --start best.json --observe Wet=yes"), HasSubstr("start"));
}

TEST(Infer, CompetitionFormat) {
  const Shell shell;
  const std::string infer = "mrf infer rain.json --observe Wet=yes --format uai --task ";
  EXPECT_THAT(shell.output(infer + "pr"), StartsWith("PR\n-0.6197887582"));
  EXPECT_THAT(shell.output(infer + "mar"), testing::MatchesRegex("MAR\n2 2 0.33333[0-9]* 0.66666[0-9]* 2 0 1\n"));
  EXPECT_EQ(shell.output(infer + "map"), "MAP\n2 1 1\n");
  EXPECT_EQ(shell.output(infer + "mmap --query Rain"), "MMAP\n1 0 1\n");
}

TEST(Infer, TextHasNamesAndBars) {
  EXPECT_THAT(Shell().output("mrf infer rain.json --observe Wet=yes"),
              StartsWith("variable  state  probability\n"
                         "Rain      no          0.3333  ██████▋\n"
                         "          yes         0.6667  █████████████▍\n"
                         "Wet       yes       observed\n"
                         "\n"
                         "log Z  "));
}

TEST(Infer, TextStaysShortForALargeModel) {
  const Shell shell;
  std::string model = "MARKOV 1000 100";
  for (int variable = 1; variable < 1000; ++variable) model += " 2";
  shell.write("many.uai", model + " 0");
  const std::string text = shell.output("mrf infer many.uai");
  EXPECT_LT(std::count(text.begin(), text.end(), '\n'), 50);
  EXPECT_THAT(text, HasSubstr("(92 more)"));
  EXPECT_THAT(text, HasSubstr("983 more variables"));
  EXPECT_THAT(shell.output("mrf infer many.uai --show 777"), HasSubstr("\n777 "));
  EXPECT_THAT(shell.output("mrf infer many.uai --all"), Not(HasSubstr("more")));
}

TEST(Sample, FrequenciesAreRightOverSeveralBatches) {
  constexpr int kRows = 600000;
  std::istringstream rows(Shell().output("mrf sample rain.json --observe Wet=yes -n " + std::to_string(kRows)));
  std::map<std::string, int> counts;
  for (std::string row; std::getline(rows, row);) ++counts[row];
  EXPECT_EQ(counts["Rain,Wet"], 1);
  EXPECT_EQ(counts["no,yes"] + counts["yes,yes"], kRows);
  EXPECT_NEAR(counts["no,yes"], kRows / 3.0, 5 * std::sqrt(kRows * 2.0 / 9));
  EXPECT_NE(rows.str().substr(9, 7 << 10), rows.str().substr(rows.str().size() - (7 << 10)));
}

TEST(Sample, OneSeedGivesOneResult) {
  const Shell shell;
  const std::string rows = shell.output("mrf sample students.json -n 500 --seed 1 --threads 1");
  EXPECT_EQ(shell.output("mrf sample students.json -n 500 --seed 1 --threads 2 -o r.csv.gz && gzip -dc r.csv.gz"),
            rows);
  EXPECT_NE(shell.output("mrf sample students.json -n 500 --seed 2"), rows);
}

}  // namespace
}  // namespace mrf::test
