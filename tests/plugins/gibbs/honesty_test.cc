// What the plugin says about its answers, and about what it cannot do.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/plugins/gibbs/models.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

void expect_unconverged(const Case& model, const Question& question, const char* warning) {
  Driver driver("gibbs", model, question);
  EXPECT_EQ(driver.run().answer.quality, MRF_UNCONVERGED);
  EXPECT_THAT(driver.context.warnings, Contains(HasSubstr(warning)));
}

TEST(Honesty, StandardErrorsCountAutocorrelation) {
  for (const double chains : {1, 8}) {
    double squares = 0;
    double times = 0;
    for (uint64_t seed = 0; seed < 50; ++seed) {
      const Reply reply = ask("gibbs", students(),
                              {.outputs = MRF_MARGINALS,
                               .seed = seed,
                               .options = {{"plain", 1}, {"chains", chains}, {"sweeps", 80'000 / chains}}});
      squares += std::pow((reply.marginals[0] - 0.5) / reply.marginal_errors[0], 2);
      times += std::pow(reply.marginal_errors[0], 2) * 80'000 / 0.25;
    }
    EXPECT_NEAR(std::sqrt(squares / 50), 1, 0.3);
    EXPECT_NEAR(times / 50, 70, 12);
  }
}

TEST(Honesty, PlainChainsThatDisagreeSaySo) {
  for (const Case& model : {equality(), parity(), two_modes()}) {
    expect_unconverged(model, {.outputs = MRF_MARGINALS, .options = {{"plain", 1}, {"sweeps", 1000}}}, "plain=false");
  }
}

TEST(Honesty, ChainsThatAllStandStillSaySo) {
  for (const Case& model : {equality(), equality(1e-300), two_modes(0, 9)}) {
    const std::vector<int32_t> start(model.evidence.size());
    expect_unconverged(model, {.outputs = MRF_MARGINALS, .start = start, .options = {{"plain", 1}, {"sweeps", 1000}}},
                       "No chain ever moved");
  }
}

TEST(Honesty, RareAndImpossibleStatesAreNoFailure) {
  Case model({2, 2, 3, 2, 2});
  model.add_factor({0}, {1, 1e-300});
  model.add_factor({1}, {1, 1});
  model.log_tables.back() = -5000;
  model.add_factor({2}, {1, 0, 1e-12});
  model.add_factor({3, 4}, {1, 1, 1, 0});  // With the next, it rules out state 1, though neither does alone.
  model.add_factor({3, 4}, {1, 1, 0, 1});
  for (const double plain : {0, 1}) {
    const Reply reply = ask("gibbs", model, {.outputs = MRF_MARGINALS, .options = {{"plain", plain}}});
    EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
    EXPECT_NEAR(reply.marginals[1] / 1e-300, 1, 1e-6);
    EXPECT_EQ(reply.marginals[5], 0);
    EXPECT_NEAR(reply.marginals[6] / 1e-12, 1, 1e-6);
    EXPECT_EQ(reply.marginals[8], 0);
  }
}

TEST(Honesty, RunsUntilThePrecisionOrSaysThatTimeRanOut) {
  const Case model = grid_case(1, 3, 3, 2, 0.5);
  const Reply reply = ask("gibbs", model, {.outputs = MRF_MARGINALS, .options = {{"max_standard_error", 0.001}}});
  EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
  EXPECT_THAT(reply.marginal_errors, testing::Each(testing::Le(0.001)));
  expect_unconverged(model, {.outputs = MRF_MARGINALS, .options = {{"max_standard_error", 1e-6}}, .time_limit = 0.01},
                     "time ran out");
  expect_unconverged(model, {.outputs = MRF_LOG_Z, .options = {{"max_standard_error", 1e-6}}, .time_limit = 0.02},
                     "time ran out");
  expect_unconverged(grid_case(1, 10, 10, 2, 3), {.outputs = MRF_LOG_Z, .options = {{"sweeps", 5}}}, "too low");
}

TEST(Honesty, AStoppedRunGivesWhatItHas) {
  const Question question{.outputs = MRF_MARGINALS | MRF_COUNTS | MRF_LOG_Z | MRF_BEST, .options = {{"sweeps", 4e9}}};
  Driver driver("gibbs", grid_case(1, 3, 3, 2, 0.5), question);
  driver.context.cancelled = true;
  const Reply reply = driver.run();
  EXPECT_EQ(reply.answer.quality, MRF_UNCONVERGED);
  EXPECT_THAT(driver.context.warnings, Contains(HasSubstr("stopped")));
  EXPECT_NEAR(reply.marginals[0] + reply.marginals[1], 1, 1e-12);
  EXPECT_TRUE(std::isfinite(reply.answer.log_z) && std::isfinite(reply.best_log_measures[0]));
}

TEST(Honesty, TheEstimateKnowsWhatIsHard) {
  const auto estimate = [](const Case& model) { return Driver("gibbs", model, {.outputs = MRF_MARGINALS}).estimate; };
  const mrf_estimate easy = estimate(grid_case(1, 10, 10, 2, 0.3));
  EXPECT_EQ(easy.kind, MRF_KIND_STOCHASTIC);
  EXPECT_LT(easy.error, 0.01);
  EXPECT_GT(estimate(grid_case(1, 10, 10, 2, 5)).error, 0.1);
  EXPECT_GT(estimate(two_modes(0)).error, 0.1);
}

TEST(Honesty, ItShrinksToFitTheMemoryLimit) {
  const Case model = grid_case(1, 60, 60, 2, 0.3);
  for (const uint64_t limit : {2 << 20, 4 << 20, 16 << 20}) {
    Driver driver("gibbs", model,
                  {.outputs = MRF_MARGINALS, .options = {{"max_standard_error", 0.03}}, .memory_limit = limit});
    EXPECT_LE(driver.estimate.program_bytes + driver.estimate.state_bytes, limit);
    EXPECT_EQ(driver.run().answer.quality, MRF_CONVERGED);
  }
}

TEST(BadInput, GetsAClearMessage) {
  Case model = equality();
  const auto asking = [&](const Question& question) { return [&model, question] { ask("gibbs", model, question); }; };
  EXPECT_THAT(asking({.start = {0, 1}}), ThrowsMessage<Error>(HasSubstr("measure zero")));
  EXPECT_THAT(asking({.start = {0, 2}}), ThrowsMessage<Error>(HasSubstr("none of its states")));
  EXPECT_EQ(status_of(asking({.outputs = MRF_BEST, .best_count = 2})), MRF_UNSUPPORTED);
  model.evidence = {1, MRF_UNOBSERVED};
  EXPECT_THAT(asking({.start = {0, 0}}), ThrowsMessage<Error>(HasSubstr("contradicts the evidence")));
  model.evidence = {1, 0};
  EXPECT_EQ(status_of(asking({})), MRF_IMPOSSIBLE);
}

// One more variable than there are states, and all must differ.
Case pigeonholes(uint32_t holes) {
  Case model(std::vector<uint32_t>(holes + 1, holes));
  std::vector<double> differ(size_t{holes} * holes, 1);
  for (size_t hole = 0; hole < holes; ++hole) differ[hole * holes + hole] = 0;
  for (uint32_t a = 0; a <= holes; ++a) {
    for (uint32_t b = 0; b < a; ++b) model.add_factor({a, b}, differ);
  }
  return model;
}

TEST(Starts, TheSearchProvesImpossibilityOrSaysThatItGaveUp) {
  EXPECT_EQ(status_of([] { ask("gibbs", pigeonholes(5)); }), MRF_IMPOSSIBLE);
  EXPECT_THAT([] { ask("gibbs", pigeonholes(14), {.time_limit = 0.01}); }, ThrowsMessage<Error>(HasSubstr("no start")));
}

TEST(Starts, OneIsFoundExactlyWhenThereIsOne) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Case model = random_case(seed, {.zeros = 0.5});
    if (seed % 2 == 0) model.evidence[0] = model.evidence[1] = 0;
    bool possible = false;
    for_each_assignment(model, [&](const auto&, double log_measure) { possible |= std::isfinite(log_measure); });
    const Question question{
        .outputs = MRF_SAMPLES, .sample_count = 8, .options = {{"sweeps", 1}, {"burn_in", 0}, {"plain", 1}}};
    ASSERT_EQ(status_of([&] { expect_right(model, question, ask("gibbs", model, question)); }),
              possible ? MRF_OK : MRF_IMPOSSIBLE);
  }
}

}  // namespace
}  // namespace mrf::test
