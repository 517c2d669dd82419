// `mrf plugin check` on a plugin that breaks one rule at a time.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

std::string check_command(std::string_view fault, std::string_view flags) {
  return fmt::format("FAULT='{}' mrf plugin check '{}' {}", fault, MRF_NONCONFORMING, flags);
}

std::vector<Json> failures(std::string_view fault, const std::string& flags) {
  const Outcome outcome = Shell().run(check_command(fault, flags + " --format json"));
  const Json report = Json::parse(outcome.out);
  std::vector<Json> failed;
  for (const Json& rule : report["rules"]) {
    if (rule["result"] == "failed") failed.push_back(rule);
  }
  EXPECT_EQ(report["conforms"], failed.empty());
  EXPECT_EQ(outcome.status, failed.empty() ? 0 : 1);
  return failed;
}

struct Fault {
  std::string name;
  std::string rule;
  std::string reason;
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.name; }

const std::vector<Fault> kDescriptionFaults = {
    {"aborts at entry", "entry point", "crashed: Aborted"},
    {"size", "struct sizes", "sizeof(mrf_plugin)"},
    {"name", "description", "its name must be"},
    {"any id", "description", "unknown id"},
    {"no run", "description", "may be NULL"},
    {"repeated option", "options", "two options"},
    {"default", "options", "`depth` is \"11\""},
};

const std::vector<Fault> kModelFaults = {
    {"unwritten", "outputs", "left marginals[0] unwritten"},
    {"added", "outputs", "not added to"},
    {"overrun", "outputs", "past the end of `marginals`"},
    {"underrun", "outputs", "before the start of `marginals`"},
    {"nan", "outputs", "marginals[0] is nan"},
    {"crash", "outputs", ""},
    {"exit", "outputs", "ended the process"},
    {"reversed", "answers", "marginals[0] is"},
    {"second best", "answers", "rank 0"},
    {"one sample", "answers", "the samples' marginals"},
    {"overconfident", "answers", "log_z is"},
    {"bound", "answers", "log_z_upper_bound"},
    {"no warning", "answers", "no warning"},
    {"no search", "search", "an average one"},
    {"no evidence", "evidence", "should be"},
    {"zeros", "zeros", "should be"},
    {"untied", "shared tables", "counts["},
    {"overflow", "wide range", "inf"},
    {"impossible", "impossible", "MRF_IMPOSSIBLE"},
    {"overpromised", "promises", "should be"},
    {"stale tables", "reuse", "should be"},
    {"seed", "repeatability", "the same seed"},
    {"threads", "repeatability", "three threads"},
    {"race", "concurrent states", "at the same time"},
    {"saves nothing", "saved states", "went on differently"},
    {"exact size", "newer host", "MRF_INVALID"},
    {"unknown output", "newer host", "MRF_UNSUPPORTED"},
    {"fast", "option values", "with fast=true"},
    {"deaf", "cancellation", "went on working"},
    {"cut short", "after a stop", "should be"},
    {"batch log Z", "batches", "in a batch, and `run` gives"},
    {"first row", "batches", "in a batch, and `run` gives"},
    {"unwritten", "outcome", "left weights[0] unwritten"},
    {"overrun", "outcome", "past the end of `weights`"},
    {"gives up", "optimum", "says that it converged"},
    {"flatters", "optimum", "log_likelihood is"},
    {"learns nothing", "optimum", "no better than zeros"},
    {"no base", "zeros and ties", "log_likelihood is"},
    {"no missing", "missing cells", "log_likelihood is"},
    {"no l1", "l1 penalty", "another penalty"},
    {"no limit", "iterations", "with a limit of 3"},
    {"threads", "repeatable training", "three threads"},
    {"race", "concurrent jobs", "at the same time"},
    {"deaf", "cancelled training", "went on for"},
    {"no resume", "checkpoints", "number 3"},
#ifndef MRF_SANITIZED
    {"hoard", "memory limit", "MiB, with a limit of"},
    {"hoard", "training memory", "MiB with a limit of"},
#endif
};

class BadDescription : public testing::TestWithParam<Fault> {};
class BadBehaviour : public testing::TestWithParam<Fault> {};

TEST_P(BadDescription, BreaksItsRuleAlone) {
  const std::vector<Json> failed = failures(GetParam().name, "");
  ASSERT_EQ(failed.size(), 1);
  EXPECT_EQ(failed[0]["rule"], GetParam().rule);
  EXPECT_THAT(failed[0]["reason"], HasSubstr(GetParam().reason));
}

TEST_P(BadBehaviour, BreaksItsRuleAndShowsAModel) {
  const std::vector<Json> failed = failures(GetParam().name, "--rule '" + GetParam().rule + "'");
  ASSERT_EQ(failed.size(), 1);
  EXPECT_EQ(failed[0]["rule"], GetParam().rule);
  EXPECT_THAT(failed[0]["reason"], HasSubstr(GetParam().reason));
  const Shell shell;
  shell.write("shown.json", failed[0]["model_file"].get<std::string>());
  shell.output("mrf convert shown.json shown.mrf");
}

INSTANTIATE_TEST_SUITE_P(Check, BadDescription, testing::ValuesIn(kDescriptionFaults));
INSTANTIATE_TEST_SUITE_P(Check, BadBehaviour, testing::ValuesIn(kModelFaults));

TEST(Check, PassesThePluginWithoutAFaultThoughItsNameIsTaken) { EXPECT_TRUE(failures("none", "").empty()); }

TEST(Check, PassesAnApproximationThatStatesItsError) { EXPECT_TRUE(failures("none: rough", "--rule answers").empty()); }

TEST(Check, PassesAHeuristicThatNeverClaimsToHaveConverged) {
  EXPECT_TRUE(failures("none: heuristic", "--rule answers --rule search").empty());
}

TEST(Check, FailsABackendThatAnswersNothing) {
  EXPECT_THAT(failures("refuses all", "--rule answers").at(0)["reason"], HasSubstr("refused every model"));
}

TEST(Check, ShowsWhatAPluginPrinted) {
  const Json failure = failures("print", "--rule outputs").at(0);
  EXPECT_EQ(failure["rule"], "silence");
  EXPECT_THAT(failure["printed"], HasSubstr("debugging"));
}

TEST(Check, GivesUpAfterOneHang) {
  const std::vector<Json> failed = failures("hang", "--model-seconds 1");
  ASSERT_EQ(failed.size(), 1);
  EXPECT_THAT(failed[0]["reason"], HasSubstr("had not returned after 1 s"));
}

TEST(Check, ShrinksTheModelToTheCause) {
  const Json failure = failures("no evidence", "--rule evidence").at(0);
  const Json model = Json::parse(failure["model_file"].get<std::string>());
  EXPECT_EQ(model["variables"].size(), 1);
  EXPECT_EQ(model["factors"].size(), 0);
  EXPECT_EQ(failure["observe"].size(), 1);
}

TEST(Check, NamesTheRuleAndTheFileForAPerson) {
  const Outcome outcome = Shell().run(check_command("no evidence", "--rule evidence"));
  EXPECT_THAT(outcome.out, HasSubstr("It breaks the rule \"evidence\""));
  EXPECT_THAT(outcome.out, HasSubstr("This model shows it, with --observe 0="));
  EXPECT_THAT(outcome.err, HasSubstr("nonconforming.so fails on: evidence"));
}

TEST(Check, GivesTheLoadersReason) {
  const Shell shell;
  EXPECT_THAT(shell.run("mrf plugin check students.json").out, HasSubstr("invalid ELF header"));
  EXPECT_THAT(shell.refusal("mrf plugin check absent.so"), HasSubstr("absent.so"));
  EXPECT_THAT(shell.refusal(check_command("none", "--rule answer")), HasSubstr("answers, search"));
}

TEST(Check, SetTakesThePlaceOfADefault) {
  EXPECT_THAT(failures("default", "--rule options --set depth=3"), testing::IsEmpty());
  EXPECT_THAT(failures("", "--rule options --set depth=11").at(0).dump(), HasSubstr("not one of its values"));
  EXPECT_THAT(failures("", "--rule options --set height=1").at(0).dump(), HasSubstr("does not have"));
}

}  // namespace
}  // namespace mrf::test
