#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

constexpr mrf_outputs kEverything = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS | MRF_BEST | MRF_SAMPLES;

TEST(Enumeration, StudentsHaveTheirKnownValues) {
  const Reply reply = ask("enumeration", students(), {.outputs = MRF_JOINTS, .joints = {{0, 1, 2, 3}, {0, 2}}});
  EXPECT_NEAR(std::exp(reply.answer.log_z), 24'202'420, 1e-6);
  EXPECT_NEAR(reply.joints[0b0100], 4.131818223e-6, 1e-15);
  EXPECT_NEAR(reply.joints[16], 0.45450455, 1e-8);
  EXPECT_EQ(reply.answer.quality, MRF_EXACT);
}

TEST(Enumeration, AgreesWithTheDefinition) {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    const Case model = random_case(seed, {.spread = seed % 3 == 0 ? 150 : 1.5, .zeros = seed % 2 * 0.3}, 9);
    Question question{.outputs = kEverything, .joints = {{1, 0}, {}, {1}}, .best_count = 3, .sample_count = 20};
    if (seed % 4 == 1) question.maximised = {1};
    if (seed % 4 == 2) question.maximised = {static_cast<uint32_t>(model.evidence.size() - 1), 0};
    if (seed % 5 < 2) question.promised_evidence = model.evidence;
    if (seed % 7 == 0) question.memory_limit = 4096;  // Forces small blocks.
    expect_right(model, question, ask("enumeration", model, question));
  }
}

TEST(Enumeration, PartsGiveOneAnswerOnAnyNumberOfThreads) {
  Case model = grid_case(1, 3, 4, 3, 1);
  model.evidence[0] = 2;
  Question question{
      .outputs = kEverything, .joints = {{11, 3}}, .maximised = {5, 2}, .best_count = 4, .sample_count = 50};
  const Reply one = ask("enumeration", model, question);
  expect_right(model, question, one);
  question.threads = 3;
  const Reply three = ask("enumeration", model, question);
  EXPECT_EQ(one.counts, three.counts);
  EXPECT_EQ(one.samples, three.samples);
}

// These have enough assignments for products to take the place of logs, until the entries spread too far.
TEST(Enumeration, IsExactOnEitherSideOfTheRangeOfADouble) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Case model = seed % 2 == 0 ? grid_case(seed, 3, 4, 2, 1) : grid_case(seed, 2, 4, 3, 1);
    for (double& entry : model.log_tables) entry *= std::array{1, 10, 25, 60, 400}[seed % 5];
    for (size_t entry = seed; seed % 3 == 0 && entry < model.log_tables.size(); entry += 23) {
      model.log_tables[entry] = -HUGE_VAL;
    }
    if (seed % 3 == 1) model.evidence[0] = model.evidence[7] = 1;
    const Question question{.outputs = kEverything, .joints = {{7, 1}}, .sample_count = 20};
    const Reply reply = ask("enumeration", model, question);
    expect_right(model, question, reply);
    if (seed % 3 == 1) {
      EXPECT_EQ(reply.marginals[1], 1);
    }
  }
}

TEST(Enumeration, CountsAreTheGradientOfLogZ) {
  const Case model = random_case(11);
  Driver driver("enumeration", model);
  const Reply reply = driver.run();
  ASSERT_GT(model.log_tables.size(), 5);
  for (size_t entry = 0; entry < model.log_tables.size(); ++entry) {
    const auto log_z_at = [&](double step) {
      Case moved = model;
      moved.log_tables[entry] += step;
      return driver.run(moved, {.outputs = MRF_LOG_Z}).answer.log_z;
    };
    EXPECT_NEAR(reply.counts[entry], (log_z_at(1e-5) - log_z_at(-1e-5)) / 2e-5, 1e-8);
  }
}

TEST(Enumeration, SamplesAreIndependentAndFollowTheModel) {
  const Case model = grid_case(2, 3, 6, 2, 0.7);
  constexpr size_t kCount = 40'000;
  Driver driver("enumeration", model, {.outputs = MRF_SAMPLES, .sample_count = kCount});
  const Reply reply = driver.run();
  const Reply right = brute_force(model, {.joints = {{0, 17}}});
  std::vector<double> joint(4);
  double repeats = 0;
  for (size_t row = 0; row < kCount; ++row) {
    joint[2 * reply.samples[18 * row] + reply.samples[18 * row + 17]] += 1.0 / kCount;
    if (row > 0 && reply.samples[18 * row] == reply.samples[18 * (row - 1)]) repeats += 1.0 / kCount;
  }
  EXPECT_THAT(joint, testing::Pointwise(testing::DoubleNear(0.01), right.joints));
  EXPECT_NEAR(repeats, std::pow(right.marginals[0], 2) + std::pow(right.marginals[1], 2), 0.015);
  EXPECT_NE(driver.run(model, {.outputs = MRF_SAMPLES, .sample_count = kCount, .continues = true}).samples,
            reply.samples);
  EXPECT_EQ(driver.run().samples, reply.samples);
}

TEST(Enumeration, RefusesImpossibleEvidence) {
  Case model({2, 2});
  model.add_factor({0, 1}, {1, 0, 1, 0});
  model.evidence[1] = 1;
  for (const mrf_outputs outputs : {MRF_MARGINALS, MRF_BEST, MRF_SAMPLES}) {
    EXPECT_EQ(status_of([&] { ask("enumeration", model, {.outputs = outputs}); }), MRF_IMPOSSIBLE);
  }
}

TEST(Enumeration, MemoryDoesNotGrowWithTheAssignmentsAndItStops) {
  Driver driver("enumeration", grid_case(3, 7, 7, 2, 1));
  EXPECT_LT(driver.estimate.program_bytes + driver.estimate.state_bytes, 64 << 20);
  EXPECT_GT(driver.estimate.seconds, 3600);
  driver.context.cancelled = true;
  EXPECT_EQ(status_of([&] { driver.run(); }), MRF_STOPPED);
}

}  // namespace
}  // namespace mrf::test
