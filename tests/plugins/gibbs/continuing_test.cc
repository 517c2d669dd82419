// Seeds, threads and continued runs.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/plugins/gibbs/models.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

TEST(Seeds, OneGivesOneAnswerOnAnyNumberOfThreads) {
  const auto expect_same = [](const Case& model, Question question) {
    const Reply one = ask("gibbs", model, question);
    question.threads = 3;
    const Reply three = ask("gibbs", model, question);
    EXPECT_EQ(one.marginals, three.marginals);
    EXPECT_EQ(one.marginal_errors, three.marginal_errors);
    EXPECT_EQ(one.counts, three.counts);
    EXPECT_EQ(one.answer.log_z, three.answer.log_z);
    ++question.seed;
    EXPECT_NE(ask("gibbs", model, question).marginals, one.marginals);
  };
  const mrf_outputs averages = MRF_MARGINALS | MRF_COUNTS;
  expect_same(grid_case(1, 60, 60, 3, 0.5),
              {.outputs = averages, .options = {{"sweeps", 6}, {"burn_in", 2}, {"chains", 5}}});
  expect_same(grid_case(1, 9, 9, 2, 0.5),
              {.outputs = averages, .options = {{"sweeps", 300}, {"chains", 70}, {"thin", 2}}});
  expect_same(two_modes(), {.options = {{"sweeps", 100}}});
}

TEST(Seeds, AFreshRunForgetsTheOnesBefore) {
  for (const Case& model : lanes_blocks_and_tempering()) {
    const Question question{.outputs = MRF_MARGINALS | MRF_COUNTS, .options = {{"sweeps", 100}}};
    Driver driver("gibbs", model, question);
    const Reply first = driver.run();
    Case other = model;
    other.evidence[1] = 1;
    other.log_tables[0] += 1;
    EXPECT_EQ(driver.run(other, question).marginals[model.graph().state_starts[1] + 1], 1);
    EXPECT_EQ(driver.run().counts, first.counts);
  }
}

TEST(Continuing, BatchesJoinUpIntoOneStream) {
  for (const Case& model : lanes_blocks_and_tempering()) {
    Question question{.outputs = MRF_SAMPLES, .sample_count = 100, .options = {{"sweeps", 100}}};
    Driver driver("gibbs", model, question);
    const std::vector<int32_t> whole = driver.run().samples;
    std::vector<int32_t> joined;
    for (const uint64_t count : {7, 0, 60, 33}) {
      question.sample_count = count;
      const std::vector<int32_t> batch = driver.run(model, question).samples;
      joined.insert(joined.end(), batch.begin(), batch.end());
      question.continues = true;
    }
    EXPECT_EQ(joined, whole);
  }
}

TEST(Continuing, ShortStepsFollowChangingTables) {
  for (Case model : {grid_case(1, 3, 3, 2, 0.5), grid_case(2, 2, 2, 3, 0.5), parity()}) {
    const Question question{.outputs = MRF_COUNTS, .continues = true, .run_count = 1000};
    Driver driver("gibbs", model, question);
    std::vector<double> bias(model.log_tables.size());
    for (int step = 0; step < 200; ++step) {
      model.log_tables[0] += 0.01;
      const Reply reply = driver.run(model, question);
      EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
      const std::vector<double> right = brute_force(model).counts;
      for (size_t i = 0; i < bias.size(); ++i) bias[i] += (reply.counts[i] - right[i]) / 200;
    }
    EXPECT_THAT(bias, testing::Each(testing::DoubleNear(0, 0.015)));
  }
}

TEST(Continuing, ChainsLeaveAZeroThatAppearsUnderThem) {
  Case model = equality(1);
  const Question question{.outputs = MRF_COUNTS, .continues = true, .run_count = 1000};
  Driver driver("gibbs", model, question);
  driver.run();
  model.log_tables[2] = model.log_tables[3] = model.log_tables[4] = -INFINITY;
  EXPECT_THAT(driver.run(model, question).counts, testing::ElementsAre(0, 1, 0, 0, 0, 1));
}

// The first batch ends at a lane whose number no chain in blocks has.
TEST(Continuing, SamplesGoOnAfterAChangeOfMethod) {
  Case model = equality(1);
  Question question{
      .outputs = MRF_MARGINALS | MRF_SAMPLES, .sample_count = 31, .options = {{"max_standard_error", 0.05}}};
  Driver driver("gibbs", model, question);
  driver.run();
  model.log_tables[3] = model.log_tables[4] = -30;
  question.continues = true;
  const Reply reply = driver.run(model, question);
  EXPECT_NEAR(reply.marginals[1], 0.75, 0.2);
  for (size_t row = 0; row < 31; ++row) EXPECT_EQ(reply.samples[2 * row], reply.samples[2 * row + 1]);
}

}  // namespace
}  // namespace mrf::test
