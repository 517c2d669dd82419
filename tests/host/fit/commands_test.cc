// `fit` and `score`.
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

json answer_of(const Shell& shell, const std::string& command) {
  return json::parse(shell.output(command + " --format json"));
}

TEST(FitCommand, MomentsMatchTheSamplesOfAKnownModel) {
  const Shell shell;
  shell.output("mrf sample students.json -n 20000 -o rows.csv");
  const json report = answer_of(shell, "mrf fit rows.csv --structure students.json -o m.json");
  EXPECT_EQ(report["converged"], true);
  EXPECT_EQ(report["rows"], 20000);
  EXPECT_EQ(report["l2"], 0.01);
  EXPECT_LT(report["moment_gap"], 1e-4);
  EXPECT_NEAR(answer_of(shell, "mrf infer m.json --joint C,D")["joint"]["probabilities"][0],
              std::stod(shell.output("grep -c '0,0$' rows.csv")) / 20000, 1e-4);
  EXPECT_NEAR(answer_of(shell, "mrf score m.json rows.csv")["mean_log_likelihood"], report["mean_log_likelihood"],
              1e-12);
}

TEST(FitCommand, ReportsHeldOutRowsAndPlots) {
  const Shell shell;
  shell.output("mrf sample ring.json -n 500 -o rows.csv.gz && mrf sample ring.json -n 200 --seed 1 -o more.csv");
  const json report = answer_of(shell, "mrf fit rows.csv.gz --held-out more.csv --plot curve.svg -o m.mrf");
  EXPECT_NEAR(report["held_out_mean_log_likelihood"],
              answer_of(shell, "mrf score m.mrf more.csv")["mean_log_likelihood"], 1e-12);
  EXPECT_THAT(shell.read("curve.svg"), HasSubstr("Held-out score"));
  const json pseudo = answer_of(shell, "mrf fit rows.csv.gz --held-out more.csv --method pseudo -o m.mrf");
  EXPECT_FALSE(pseudo.contains("mean_log_likelihood"));
  EXPECT_NEAR(pseudo["held_out_mean_pseudo_log_likelihood"],
              answer_of(shell, "mrf score m.mrf more.csv --pseudo")["mean_pseudo_log_likelihood"], 1e-12);
}

// A long run is signalled as soon as it has a checkpoint.
TEST(FitCommand, KeepsTheModelAtASignalAndTheCheckpointAtAKill) {
  const std::string job =
      "mrf fit rows.csv --structure pairs --backend gibbs --set sweeps=2000 --checkpoint run -o m.mrf --format json";
  const auto signalled = [&](const std::string& signal) {
    return job + " --checkpoint-seconds 0.001 &\nwhile [ ! -e run ] && kill -0 $!; do sleep 0.01; done; kill -" +
           signal + " $!; wait $!";
  };
  const Shell shell;
  shell.output("mrf sample ring.json -n 500 -o rows.csv");
  EXPECT_EQ(shell.run(signalled("KILL")).status, 128 + 9);
  EXPECT_FALSE(std::filesystem::exists(shell / "m.mrf"));
  EXPECT_EQ(json::parse(shell.output(job + " --resume --max-iterations 1"))["ending"], "at_limit");

  shell.output("rm run m.mrf");
  EXPECT_EQ(json::parse(shell.output(signalled("TERM")))["ending"], "interrupted");
  EXPECT_GT(answer_of(shell, "mrf score m.mrf rows.csv")["mean_log_likelihood"], -std::log(16));
}

TEST(FitCommand, RefusesBeforeItReads) {
  const Shell shell;
  EXPECT_THAT(shell.refusal("mrf fit absent.csv -o nowhere/m.mrf"), HasSubstr("nowhere"));
  EXPECT_THAT(shell.refusal("mrf fit absent.csv -o m.mrf --structure ring", 2), HasSubstr("independent"));
  EXPECT_THAT(shell.refusal("mrf fit absent.csv -o m.mrf --resume", 2), HasSubstr("--checkpoint"));
  EXPECT_THAT(shell.refusal("mrf fit absent.csv -o m.mrf --patience 3", 2), HasSubstr("--held-out"));
}

TEST(FitCommand, AModelConvertsToLogLinearFormAndBack) {
  const Shell shell;
  shell.output(
      "mrf convert rain.json w.json --form log-linear && mrf convert w.json t.mrf --form tables && mrf convert "
      "rain.json r.mrf");
  EXPECT_THAT(shell.read("w.json"), HasSubstr("t1[Rain=yes,Wet=no]"));
  EXPECT_EQ(shell.read("t.mrf"), shell.read("r.mrf"));
  EXPECT_THAT(shell.run("mrf convert w.json w.uai").err, HasSubstr("cannot hold weights"));
}

TEST(ScoreCommand, GivesEachRowsMeasureAndProbability) {
  const Shell shell;
  shell.write("rows.csv", "D,C,B,A\n0,0,1,0\n?,?,0,0\n0,0,1,0\n");
  const std::string each = shell.output("mrf score students.json rows.csv --each");
  EXPECT_THAT(each, testing::StartsWith("row,measure,z,probability,log_probability\n1,100,24202420,4.131818223e-06,"));
  EXPECT_THAT(each, HasSubstr("\n3,100,"));
  EXPECT_THAT(shell.output("mrf score students.json rows.csv --backend gibbs"), HasSubstr("(estimated)"));
}

}  // namespace
}  // namespace mrf::test
