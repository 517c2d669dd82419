// `mrf compare`, and --isolate with every bundled backend.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

const std::string kWithFaulty = " --plugin '" MRF_FAULTS_DIR "/faulty.so'";

nlohmann::json compared(const std::string& flags) {
  return nlohmann::json::parse(Shell().output("mrf compare rain.json --set gibbs.sweeps=500 --format json " + flags));
}

nlohmann::json row_of(const nlohmann::json& comparison, const std::string& backend) {
  for (const auto& row : comparison["backends"]) {
    if (row["backend"] == backend) return row;
  }
  return nullptr;
}

TEST(Compare, MeasuresEveryBackendAgainstAnExactOne) {
  const auto comparison = compared("--observe Wet=yes");
  EXPECT_EQ(row_of(comparison, comparison["reference"])["quality"], "exact");
  EXPECT_LT(row_of(comparison, "junction_tree")["marginal_gap"], 1e-12);
  EXPECT_LT(row_of(comparison, "gibbs")["marginal_gap"], 0.05);
  EXPECT_GT(row_of(comparison, "gibbs")["seconds"], 0);
  EXPECT_GT(row_of(comparison, "gibbs")["bytes"], 0);
  EXPECT_EQ(row_of(comparison, "mle"), nullptr);
}

TEST(Compare, ShowsAWrongBackendAndSurvivesOneThatCrashes) {
  const auto biased = compared("--task pr --reference enumeration --set fault=biased" + kWithFaulty);
  EXPECT_EQ(biased["reference"], "enumeration");
  EXPECT_NEAR(row_of(biased, "faulty")["log_z_gap"], 0.25, 1e-12);
  EXPECT_THAT(Shell().output("mrf compare rain.json --set gibbs.sweeps=500 --set fault=crash" + kWithFaulty),
              ::testing::ContainsRegex("No answer:.*faulty +its worker process crashed"));
}

TEST(Compare, RunsOnlyTheNamedBackendsAndTheReference) {
  const auto comparison = compared("--backend gibbs --reference chain");
  EXPECT_EQ(comparison["reference"], "chain");
  EXPECT_EQ(comparison["backends"].size(), 2);
}

TEST(Compare, RefusesWhatNoBackendCanAnswer) {
  const Shell shell;
  shell.write("never.uai", "MARKOV 1 2 1 1 0 2 0 1");
  EXPECT_THAT(shell.refusal("mrf compare never.uai --observe 0=0"), ::testing::HasSubstr("impossible"));
  EXPECT_THAT(shell.refusal("mrf compare rain.json --set sweps=1"), ::testing::HasSubstr("unknown option"));
  EXPECT_THAT(shell.refusal("mrf compare rain.json --backend gibs"), ::testing::HasSubstr("unknown backend"));
}

TEST(Isolate, ChangesNoAnswer) {
  const Shell shell;
  for (const std::string backend : {"auto", "enumeration", "junction_tree", "chain", "gibbs"}) {
    for (const char* job : {"infer rain.json --format json", "infer rain.json --task map", "sample rain.json -n 50"}) {
      const std::string command =
          std::string("mrf ") + job + " --backend " + backend + (backend == "gibbs" ? " --set sweeps=500" : "");
      EXPECT_EQ(shell.output(command + " --isolate"), shell.output(command)) << command;
    }
  }
}

// The sampler's chains are continued from step to step, saved in the checkpoint, and loaded from it.
TEST(Isolate, TrainsAndResumesToTheSameModel) {
  const Shell shell;
  shell.output("mrf sample rain.json -n 200 >rows.csv");
  const auto trained = [&](const std::string& name, const std::string& flags) {
    const std::string fit =
        "mrf fit rows.csv --structure chain --method stochastic --backend gibbs -o model.json" + flags;
    shell.output(fit + " --max-iterations 10 --checkpoint " + name);
    shell.output(fit + " --max-iterations 20 --resume --checkpoint " + name);
    return shell.read("model.json");
  };
  EXPECT_EQ(trained("isolated", " --isolate"), trained("plain", ""));
}

TEST(Isolate, KeepsAPluginsCrashAndItsPrintingOutOfTheResult) {
  const Shell shell;
  const std::string command = "mrf infer rain.json --isolate --backend faulty" + kWithFaulty;
  EXPECT_THAT(shell.refusal(command + " --set fault=crash"), ::testing::HasSubstr("crashed"));
  EXPECT_THAT(shell.output(command + " --set fault=print"), ::testing::Not(::testing::HasSubstr("noise")));
}

}  // namespace
}  // namespace mrf::test
