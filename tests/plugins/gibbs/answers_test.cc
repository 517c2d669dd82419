// The plugin's answers against the definition.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/plugins/gibbs/models.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

void expect_close(const Case& model, const Question& question, double tolerance) {
  const Reply reply = ask("gibbs", model, question);
  const Reply right = brute_force(model, question);
  EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
  EXPECT_EQ(reply.answer.outputs & question.outputs, question.outputs);
  if ((question.outputs & MRF_MARGINALS) != 0) {
    EXPECT_THAT(reply.marginals, Pointwise(DoubleNear(tolerance), right.marginals));
  }
  if ((question.outputs & MRF_COUNTS) != 0) {
    EXPECT_THAT(reply.counts, Pointwise(DoubleNear(3 * tolerance), right.counts));  // Shared tables add their errors.
  }
  if ((question.outputs & MRF_JOINTS) != 0) {
    EXPECT_THAT(reply.joints, Pointwise(DoubleNear(tolerance), right.joints));
  }
}

TEST(Answers, AveragesAgreeWithTheDefinition) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Question question{.outputs = MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS, .joints = {{1, 0}, {0}}, .seed = seed};
    question.options = {{"max_standard_error", 0.005}};
    expect_close(random_case(seed, {.zeros = seed % 2 * 0.25}), question, 0.025);
    question.options = {{"max_standard_error", 0.005}, {"plain", 1}, {"chains", 1 + seed}};
    expect_close(random_case(seed, {.spread = 0.7}), question, 0.025);
  }
}

TEST(Answers, BlocksThatCutTiesAreRight) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    expect_close(
        grid_case(seed, 3, 4, 2, 3),
        {.outputs = MRF_MARGINALS | MRF_COUNTS, .options = {{"block_entries", 4}, {"max_standard_error", 0.005}}},
        0.025);
  }
}

TEST(Answers, TakesVariablesWithTooManyStatesForAByte) {
  for (const uint32_t states : {256, 300}) {
    Case model({states, 2});
    std::vector<double> values(2 * states, 0.01);
    values.back() = 3;
    model.add_factor({0, 1}, values);
    expect_close(model, {.outputs = MRF_MARGINALS, .options = {{"max_standard_error", 0.01}, {"plain", 1}}}, 0.04);
  }
}

TEST(Answers, TakesAModelWithNothingToDraw) {
  Case empty(std::vector<uint32_t>{});
  empty.add_factor({}, {3});
  Case observed = students();
  observed.evidence = {0, 1, 0, 0};
  for (const Case& model : {empty, observed}) {
    const Question question{.outputs = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_BEST};
    const Reply reply = ask("gibbs", model, question);
    EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
    EXPECT_NEAR(reply.answer.log_z, brute_force(model).answer.log_z, 1e-9);
    EXPECT_THAT(reply.counts, Pointwise(DoubleNear(1e-9), brute_force(model).counts));
  }
}

TEST(Answers, StronglyCoupledModelsAreSolvedByDefault) {
  for (const Case& model : {equality(), equality(1e-300), parity(), two_modes(), two_modes(0, 9)}) {
    expect_close(model, {.outputs = MRF_MARGINALS, .options = {{"max_standard_error", 0.015}}}, 0.06);
  }
}

TEST(Answers, FindsTheOtherModeFromAGivenStart) {
  expect_close(
      two_modes(),
      {.outputs = MRF_MARGINALS, .start = std::vector<int32_t>(12), .options = {{"max_standard_error", 0.015}}}, 0.06);
}

TEST(Answers, LogZIsWithinItsStandardError) {
  double squares = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Case model = seed % 2 == 0 ? grid_case(seed, 3, 3, 2, 1) : random_case(seed, {.zeros = 0.2});
    model.log_tables.push_back(5000);
    model.structure.add_factor({});
    const Reply reply =
        ask("gibbs", model, {.outputs = MRF_LOG_Z, .seed = seed, .options = {{"max_standard_error", 0.05}}});
    EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
    EXPECT_LE(reply.answer.log_z_error, 0.05);
    squares += std::pow((reply.answer.log_z - brute_force(model).answer.log_z) / (reply.answer.log_z_error + 1e-9), 2);
  }
  EXPECT_THAT(std::sqrt(squares / 20), DoubleNear(1, 0.55));
}

TEST(Answers, AnnealingFindsTheBestAssignment) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Case model =
        seed % 2 == 0 ? grid_case(seed, 3, 4, 2, seed % 4 == 0 ? 1 : 0.01) : random_case(seed, {.zeros = 0.2});
    const Question question{.outputs = MRF_BEST, .seed = seed, .time_limit = 1};
    const Reply reply = ask("gibbs", model, question);
    EXPECT_NEAR(reply.best_log_measures[0], brute_force(model, question).best_log_measures[0], 1e-9) << seed;
    EXPECT_NEAR(model.graph().log_measure(model.log_tables.data(), reply.best.data()), reply.best_log_measures[0],
                1e-9);
    EXPECT_NE(reply.answer.quality, MRF_EXACT);
  }
}

TEST(Answers, SamplesAreThinnedUntilNearlyIndependent) {
  const Case model = students();
  const Reply reply =
      ask("gibbs", model, {.outputs = MRF_SAMPLES, .sample_count = 20'000, .options = {{"plain", 1}, {"chains", 4}}});
  EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
  double both_zero = 0;
  double repeats = 0;
  for (size_t row = 0; row < 20'000; ++row) {
    both_zero += reply.samples[4 * row + 1] == 0 && reply.samples[4 * row + 2] == 0 ? 1 : 0;
    repeats += row >= 4 && reply.samples[4 * row] == reply.samples[4 * (row - 4)] ? 1 : 0;
  }
  EXPECT_NEAR(both_zero / 20'000, 0.45863595, 0.02);
  EXPECT_LT(repeats / 20'000, 0.65);
}

}  // namespace
}  // namespace mrf::test
