// Every output, against the definition.
#include <gtest/gtest.h>

#include <cmath>

#include "core/log_space.h"
#include "core/random.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

constexpr const char* kPlugin = "junction_tree";
constexpr mrf_outputs kEverything = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS | MRF_BEST | MRF_SAMPLES;

std::vector<uint32_t> some_variables(core::Random& random, const Case& model) {
  std::vector<uint32_t> variables;
  for (uint32_t variable = 0; variable < model.graph().variable_count; ++variable) {
    if (random.below(3) == 0) variables.insert(variables.begin() + random.below(variables.size() + 1), variable);
  }
  return variables;
}

// Asks for everything, with any mix of the promises that the case keeps.
Question random_question(uint64_t seed, const Case& model) {
  core::Random random(seed, 1);
  Question question = {.outputs = kEverything, .sample_count = 5, .seed = seed};
  question.joints = {some_variables(random, model), some_variables(random, model)};
  if (random.below(2) == 0) question.maximised = some_variables(random, model);
  question.table_promise = static_cast<mrf_table_promise>(random.below(3));
  question.run_count = random.below(4) == 0 ? 100 : 1;
  for (const int32_t state : model.evidence) {
    const std::array<int32_t, 3> promises = {state, state >= 0 ? MRF_ANY_STATE : state, MRF_UNOBSERVED};
    question.promised_evidence.push_back(promises[random.below(3)]);
  }
  return question;
}

TEST(JunctionTree, AnswersTheFourStudents) {
  Driver driver(kPlugin, students(), {.outputs = MRF_LOG_Z | MRF_JOINTS, .joints = {{0, 2}}});
  const Reply reply = driver.run();
  EXPECT_NEAR(std::exp(reply.answer.log_z), 24'202'420, 1e-5);
  EXPECT_NEAR(reply.joints[0], 0.45450455, 1e-8);
  EXPECT_EQ(driver.context.diagnostics["width"], 2);
}

TEST(JunctionTree, AgreesWithTheDefinition) {
  for (uint64_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    const Case model = random_case(seed, {.zeros = 0.25 * static_cast<double>(seed % 3)}, 10);
    const Question question = random_question(seed, model);
    expect_right(model, question, ask(kPlugin, model, question));
  }
}

TEST(JunctionTree, IsExactHoweverFarTheEntriesSpread) {
  for (uint64_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    Case model = random_case(seed, {.zeros = 0.2 * static_cast<double>(seed % 2)}, 9);
    for (double& entry : model.log_tables) entry *= std::array{30, 60, 100, 200, 3000}[seed % 5];
    const Question question = random_question(seed, model);
    expect_right(model, question, ask(kPlugin, model, question), 1e-8);
  }
}

// The variables of a chain are forced to agree. Its first half all but rules out one state, and its second the other.
TEST(JunctionTree, KeepsExtremesThatCancelFarAway) {
  constexpr uint32_t kLength = 400;
  Case model(std::vector<uint32_t>(kLength, 2));
  model.add_factor({0}, {1, 3});
  for (uint32_t v = 0; v < kLength; ++v) {
    model.add_factor({v}, v < kLength / 2 ? std::vector{1.0, 1e-5} : std::vector{1e-5, 1.0});
    if (v > 0) model.add_factor({v - 1, v}, {1, 0, 0, 1});
  }
  Driver driver(kPlugin, model);
  const Reply reply = driver.run();
  EXPECT_NEAR(reply.answer.log_z, std::log(4) + 200 * std::log(1e-5), 1e-9);
  for (size_t v = 0; v < kLength; ++v) ASSERT_NEAR(reply.marginals[2 * v], 0.25, 1e-10);
  EXPECT_EQ(driver.context.diagnostics["log_domain"], 1);
}

TEST(JunctionTree, NeedsNoLogsForAHugeZ) {
  constexpr uint32_t kLength = 20'000;
  Case model(std::vector<uint32_t>(kLength, 2));
  for (uint32_t v = 1; v < kLength; ++v) model.add_factor({v - 1, v}, {2e200, 1e200, 1e200, 2e200});
  Driver driver(kPlugin, model);
  EXPECT_NEAR(driver.run().answer.log_z, std::log(2) + (kLength - 1) * std::log(3e200), 1e-7);
  EXPECT_FALSE(driver.context.diagnostics.contains("log_domain"));
}

TEST(JunctionTree, AnswersAHubWithManyLeaves) {
  constexpr uint32_t kLeaves = 20'000;
  Case model(std::vector<uint32_t>(kLeaves + 1, 2));
  model.add_factor({0}, {1, 3});
  for (uint32_t v = 1; v <= kLeaves; ++v) model.add_factor({0, v}, {0.9, 0.1, 0.3, 0.7});
  const Reply reply = ask(kPlugin, model);
  EXPECT_NEAR(reply.answer.log_z, std::log(4), 1e-9);
  EXPECT_NEAR(reply.marginals.back(), 0.25 * 0.1 + 0.75 * 0.7, 1e-9);
}

TEST(JunctionTree, TakesNewTablesEvidenceAndFewerOutputsInOneProgram) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Case model = random_case(seed);
    Question question = random_question(seed, model);
    question.table_promise = MRF_TABLES_VARY;
    Driver driver(kPlugin, model, question);
    core::Random random(seed, 2);
    for (int turn = 0; turn < 8; ++turn) {
      for (double& entry : model.log_tables) entry = 3 * random.uniform();
      for (uint32_t v = 0; v < model.evidence.size(); ++v) {
        const int32_t promise = question.promised_evidence[v];
        const auto state = static_cast<int32_t>(random.below(model.graph().cardinalities[v]));
        if (promise < 0) model.evidence[v] = promise == MRF_ANY_STATE || random.below(3) == 0 ? state : MRF_UNOBSERVED;
      }
      question.outputs = 1 + random.below(kEverything);
      expect_right(model, question, driver.run(model, question));
    }
  }
}

TEST(JunctionTree, SaysImpossibleExactlyWhenItIs) {
  int impossible = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Case model = random_case(seed, {.zeros = 0.5});
    model.evidence[0] = model.evidence[1] = 0;
    bool possible = false;
    for_each_assignment(model, [&](const auto&, double log_measure) { possible |= log_measure > core::kLogZero; });
    impossible += possible ? 0 : 1;
    Question question = random_question(seed, model);
    question.outputs = 1U << seed % 6;
    EXPECT_EQ(status_of([&] { ask(kPlugin, model, question); }), possible ? MRF_OK : MRF_IMPOSSIBLE) << seed;
  }
  EXPECT_GT(impossible, 30);
}

TEST(JunctionTree, AnswersAModelWithNothingInIt) {
  EXPECT_EQ(ask(kPlugin, Case({}), {.outputs = kEverything, .sample_count = 2}).answer.log_z, 0);
}

TEST(JunctionTree, LeavesSeveralBestAssignmentsToOthers) {
  EXPECT_EQ(status_of([] { ask(kPlugin, students(), {.outputs = MRF_BEST, .best_count = 2}); }), MRF_UNSUPPORTED);
}

TEST(JunctionTree, ContinuesItsStreamOfSamples) {
  const Case model = grid_case(1, 4, 4, 3, 1);
  Question question = {.outputs = MRF_SAMPLES, .sample_count = 2000, .seed = 7, .threads = 3};
  const std::vector<int32_t> whole = ask(kPlugin, model, question).samples;

  question = {.outputs = MRF_SAMPLES, .sample_count = 1000, .seed = 7, .continues = true};
  Driver first(kPlugin, model, question);
  std::vector<int32_t> halves = first.run().samples;
  Driver second(kPlugin, model, question);
  second.load_state(first.save_state());
  const std::vector<int32_t> rest = second.run().samples;
  EXPECT_NE(rest, halves);
  halves.insert(halves.end(), rest.begin(), rest.end());
  EXPECT_EQ(halves, whole);
}

}  // namespace
}  // namespace mrf::test
