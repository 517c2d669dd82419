#include <gmock/gmock.h>

#include "mrf/mrf.hpp"
#include "tests/host/runtime/models.h"
#include "tests/support/failure.h"

namespace mrf::test {
namespace {

// 60 binary variables, all joined: far too wide for anything exact.
Model dense(double tie) {
  Model model;
  for (uint32_t variable = 0; variable < 60; ++variable) {
    model.add_variable(2);
    for (uint32_t other = 0; other < variable; ++other) {
      model.add_factor(std::array{other, variable}, std::array{tie, 1.0, 1.0, 1.0}, MRF_VALUES);
    }
  }
  return model;
}

TEST(Auto, TakesAnExactBackendThatFitsAndLeavesTheOthersInPeace) {
  std::string log;
  const Host host({.log = [&](mrf_log_level, std::string_view message) { log += message; }});
  const Result result = host.open(model_of(grid_case(1, 8, 8, 2, 1))).infer();
  EXPECT_EQ(result.backend(), "junction_tree");
  EXPECT_THAT(result.warnings(), testing::IsEmpty());
  EXPECT_THAT(log, testing::Not(testing::HasSubstr("belief_propagation")));
}

TEST(Auto, SaysWhyAnAnswerIsApproximate) {
  const Result result = Host().open(dense(1.01), {.memory_limit = 8 << 20, .time_limit = 5, .run_count = 1}).sample(10);
  EXPECT_EQ(result.backend(), "gibbs");
  EXPECT_NE(result.quality(), MRF_EXACT);
  EXPECT_THAT(result.warnings(), testing::Contains(testing::HasSubstr("no exact backend fits")));
}

TEST(Auto, PrefersMessagesWhereThereAreZeros) {
  const Result result = Host().open(dense(0), {.memory_limit = 8 << 20, .time_limit = 5, .run_count = 1}).infer();
  EXPECT_EQ(result.backend(), "belief_propagation");
}

TEST(Auto, GivesAnOptimiserASmoothLogZAndStochasticStepsASampler) {
  const Session session = Host().open(dense(1.01), {.memory_limit = 8 << 20, .time_limit = 60, .run_count = 2000});
  EXPECT_EQ(session.estimate({.outputs = MRF_LOG_Z | MRF_COUNTS}).kind, MRF_KIND_APPROXIMATE);
  EXPECT_EQ(session.estimate({.outputs = MRF_COUNTS}).kind, MRF_KIND_STOCHASTIC);
}

TEST(Auto, LeavesAMarginBeforeATimeLimit) {
  const Model model = model_of(grid_case(1, 26, 26, 2, 1));
  const auto estimate_within = [&](double seconds) {
    return Host().open(model, {.memory_limit = uint64_t{1} << 36, .time_limit = seconds, .run_count = 1}).estimate({});
  };
  const mrf_estimate exact = estimate_within(1e4);
  ASSERT_EQ(exact.kind, MRF_KIND_EXACT);
  EXPECT_NE(estimate_within(1.5 * exact.seconds).kind, MRF_KIND_EXACT);
}

TEST(Auto, RefusesATinyBudgetWithWhatEachBackendNeeds) {
  EXPECT_THAT(failure([&] { Host().open(dense(1.01), {.memory_limit = 1000}).infer(); }),
              testing::ContainsRegex("no backend fits.*belief_propagation needs [0-9.]+ [KM]iB of memory"));
}

TEST(Auto, AnEstimateCountsTheSweepsThatWereAskedFor) {
  const Session session = Host().open(rain(), "gibbs", {{"sweeps", 1e9}});
  for (const mrf_outputs outputs : {MRF_MARGINALS, MRF_LOG_Z, MRF_BEST})
    EXPECT_GT(session.estimate({.outputs = outputs}).seconds, 1);
}

}  // namespace
}  // namespace mrf::test
