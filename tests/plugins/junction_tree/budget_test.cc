// Models that are large enough for tiles, threads and the memory limit to matter.
#include <gmock/gmock.h>

#include <cmath>

#include "core/random.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

Case all_pairs(uint64_t seed, uint32_t count, uint32_t states) {
  core::Random random(seed);
  Case model(std::vector<uint32_t>(count, states));
  for (uint32_t a = 0; a < count; ++a) {
    for (uint32_t b = 0; b < a; ++b) {
      std::vector<double> values(size_t{states} * states);
      for (double& value : values) value = 0.5 + random.uniform();
      model.add_factor({a, b}, values);
    }
  }
  return model;
}

// The same distribution, with two more factors whose product is one but which no double can hold.
Case needing_logs(Case model) {
  const uint32_t states = model.graph().cardinalities[0];
  for (const double extreme : {-2000, 2000}) {
    model.add_factor({0}, std::vector<double>(states, 1));
    model.log_tables.back() = extreme;
  }
  return model;
}

double bytes_of(const Driver& driver) { return driver.estimate.program_bytes + driver.estimate.state_bytes; }

// The same question, with this share of the memory that it would take.
Question squeezed(const Case& model, Question question, double share) {
  question.memory_limit = static_cast<uint64_t>(share * bytes_of(Driver("junction_tree", model, question)));
  return question;
}

void expect_alike(const Reply& reply, const Reply& other) {
  EXPECT_NEAR(reply.answer.log_z, other.answer.log_z, 1e-9);
  EXPECT_THAT(reply.marginals, Pointwise(DoubleNear(1e-10), other.marginals));
  EXPECT_THAT(reply.counts, Pointwise(DoubleNear(1e-10), other.counts));
  EXPECT_THAT(reply.joints, Pointwise(DoubleNear(1e-10), other.joints));
  EXPECT_THAT(reply.best_log_measures, Pointwise(DoubleNear(1e-9), other.best_log_measures));
  EXPECT_EQ(reply.best, other.best);
}

void expect_frequencies(const Graph& graph, const std::vector<int32_t>& samples, const std::vector<double>& counts) {
  const size_t rows = samples.size() / graph.variable_count;
  std::vector<double> frequencies(counts.size());
  for (size_t row = 0; row < rows; ++row) {
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      const size_t entry = graph.entry(graph.scope(factor), &samples[row * graph.variable_count]);
      graph.table_of(factor, frequencies.data())[entry] += 1.0 / static_cast<double>(rows);
    }
  }
  EXPECT_THAT(frequencies, Pointwise(DoubleNear(2.5 / std::sqrt(rows)), counts));  // Five standard errors.
}

constexpr mrf_outputs kSums = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS;

TEST(JunctionTreeBudget, DenseModelsAgreeWithTheDefinition) {
  for (const Case& model : {all_pairs(1, 14, 2), all_pairs(2, 9, 3), all_pairs(3, 4, 11), grid_case(4, 3, 3, 3, 2)}) {
    for (const std::vector<uint32_t>& maximised : {std::vector<uint32_t>{}, {3, 0}}) {
      const Question question = {
          .outputs = kSums | MRF_BEST, .joints = {{2, 0, 3}}, .maximised = maximised, .run_count = 1000};
      expect_right(model, question, ask("junction_tree", model, question));
    }
  }
}

TEST(JunctionTreeBudget, ThreadsChangeNoBit) {
  const Case model = grid_case(1, 7, 7, 5, 1);
  Question question = {.outputs = kSums | MRF_BEST | MRF_SAMPLES, .sample_count = 500};
  const Reply one = ask("junction_tree", model, question);
  question.threads = 3;
  const Reply three = ask("junction_tree", model, question);
  EXPECT_EQ(one.answer.log_z, three.answer.log_z);
  EXPECT_EQ(one.counts, three.counts);
  EXPECT_EQ(one.best, three.best);
  EXPECT_EQ(one.samples, three.samples);
}

TEST(JunctionTreeBudget, LogsAndEffortChangeOnlyTheRounding) {
  const Case model = grid_case(2, 8, 9, 3, 2);
  const Reply usual = ask("junction_tree", model);
  Driver on_logs("junction_tree", needing_logs(model));
  Reply reply = on_logs.run();
  reply.counts.resize(usual.counts.size());
  expect_alike(reply, usual);
  EXPECT_EQ(on_logs.context.diagnostics["log_domain"], 1);
  expect_alike(ask("junction_tree", model, {.options = {{"effort", 0}}}), usual);
  expect_alike(ask("junction_tree", model, {.options = {{"effort", 30}}}), usual);
}

// A search that spent what this budget allows would take an hour.
TEST(JunctionTreeBudget, ANarrowModelIsPlannedAtOnceHoweverOftenItWillRun) {
  const Question lavish = {.options = {{"effort", 1000}}, .time_limit = 1e9, .run_count = 1e12};
  for (const uint32_t rows : {1, 2, 3}) {
    const Case model = grid_case(1, rows, 40, 5, 1);
    expect_alike(ask("junction_tree", model, lavish), ask("junction_tree", model));
  }
}

TEST(JunctionTreeBudget, ATreeNeedsNoTableOverAnEdgeButItsFactors) {
  constexpr uint32_t kVariables = 60;
  constexpr uint32_t kStates = 40;
  for (const uint32_t branches : {1U, 2U, kVariables}) {
    Case model(std::vector<uint32_t>(kVariables, kStates));
    for (uint32_t v = 0; v < kVariables; ++v) {
      model.add_factor({v}, std::vector<double>(kStates, 1));
      if (v > 0) model.add_factor({(v - 1) / branches, v}, std::vector<double>(size_t{kStates} * kStates, 1));
    }
    const Driver driver("junction_tree", model, {.outputs = MRF_MARGINALS});
    EXPECT_LT(driver.estimate.state_bytes, 1.25 * sizeof(double) * static_cast<double>(model.log_tables.size()));
  }
}

TEST(JunctionTreeBudget, RecomputesOnALongModel) {
  const Case model = grid_case(3, 60, 7, 4, 1);
  for (const mrf_outputs outputs :
       {kSums, mrf_outputs{MRF_MARGINALS}, mrf_outputs{MRF_BEST}, mrf_outputs{MRF_SAMPLES}}) {
    const Question roomy = {.outputs = outputs, .joints = {{0, 8}}, .sample_count = 20};
    const Question tight = squeezed(model, roomy, 0.5);
    Driver driver("junction_tree", model, tight);
    EXPECT_LE(bytes_of(driver), tight.memory_limit);
    const Reply reply = driver.run();
    const Reply expected = ask("junction_tree", model, roomy);
    expect_alike(reply, expected);
    EXPECT_EQ(reply.samples, expected.samples);
    EXPECT_FALSE(driver.context.diagnostics.contains("slices"));
  }
}

TEST(JunctionTreeBudget, ConditionsOnADenseModel) {
  Case model = all_pairs(4, 22, 2);
  const std::vector<uint32_t> half = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20};
  for (const Question& roomy : {Question{.outputs = kSums, .joints = {half}}, Question{.outputs = MRF_BEST},
                                Question{.outputs = MRF_BEST, .maximised = half}}) {
    const Question tight = squeezed(model, roomy, 0.2);
    Driver driver("junction_tree", model, tight);
    EXPECT_LE(bytes_of(driver), tight.memory_limit);
    expect_alike(driver.run(), ask("junction_tree", model, roomy));
    EXPECT_GT(driver.context.diagnostics["slices"], 1);

    Case observed = model;
    for (uint32_t v = 0; v < 22; v += 3) observed.evidence[v] = 1;
    expect_alike(driver.run(observed, tight), ask("junction_tree", observed, roomy));
  }
}

TEST(JunctionTreeBudget, SamplesFollowTheDistribution) {
  const Question question = {.outputs = MRF_SAMPLES, .sample_count = 20'000};
  const Case dense = all_pairs(5, 20, 2);
  const std::vector<double> counts = ask("junction_tree", dense).counts;
  expect_frequencies(dense.graph(), ask("junction_tree", dense, question).samples, counts);
  Driver sliced("junction_tree", dense, squeezed(dense, question, 0.15));
  expect_frequencies(dense.graph(), sliced.run().samples, counts);
  EXPECT_GT(sliced.context.diagnostics["slices"], 1);

  const Case grid = grid_case(6, 3, 3, 3, 1.5);
  const Reply reply = ask("junction_tree", needing_logs(grid), question);
  expect_frequencies(grid.graph(), reply.samples, brute_force(grid).counts);
}

TEST(JunctionTreeBudget, ReportsWhatAHopelessModelWouldNeed) {
  Driver driver("junction_tree", grid_case(1, 60, 60, 2, 1));
  EXPECT_GT(driver.estimate.state_bytes, 1e18);
  EXPECT_EQ(status_of([&] { driver.run(); }), MRF_TOO_LARGE);
}

TEST(JunctionTreeBudget, DoesNotPlanBeyondTheMemoryLimit) {
  const auto plan = [] { Driver("junction_tree", grid_case(1, 1, 40'000, 2, 1), {.memory_limit = 1 << 20}); };
  EXPECT_EQ(status_of(plan), MRF_TOO_LARGE);
}

TEST(JunctionTreeBudget, TheMemoryThatItAsksForWillDo) {
  const Case model = grid_case(1, 12, 40, 2, 1);
  const auto asked = static_cast<uint64_t>(bytes_of(Driver("junction_tree", model, {.memory_limit = 10'000})));
  Driver driver("junction_tree", model, {.memory_limit = asked + 1});
  EXPECT_LE(bytes_of(driver), asked + 1);
  EXPECT_EQ(driver.run().answer.quality, MRF_EXACT);
}

TEST(JunctionTreeBudget, StopsWhenToldAndStaysUsable) {
  const Case model = grid_case(1, 7, 7, 5, 1);
  Driver driver("junction_tree", model, {.threads = 2});
  const Reply before = driver.run();
  driver.context.cancelled = true;
  EXPECT_EQ(status_of([&] { driver.run(); }), MRF_STOPPED);
  driver.context.cancelled = false;
  EXPECT_EQ(driver.run().counts, before.counts);
}

}  // namespace
}  // namespace mrf::test
