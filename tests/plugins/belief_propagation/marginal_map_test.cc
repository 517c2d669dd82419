// The search for marginal MAP, against brute force and the junction tree.
#include <gmock/gmock.h>

#include <cmath>

#include "core/log_space.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

Question every_other_variable(const Case& model) {
  Question question = {.outputs = MRF_BEST};
  for (uint32_t variable = 0; variable < model.graph().variable_count; variable += 2)
    question.maximised.push_back(variable);
  return question;
}

double log_measure_of(Case model, const Question& question, const std::vector<int32_t>& states) {
  for (const uint32_t variable : question.maximised) model.evidence[variable] = states[variable];
  return ask("junction_tree", model, {.outputs = MRF_LOG_Z}).answer.log_z;
}

// The smallest clusters cannot prove much, so it is the blocks that find the best.
TEST(MarginalMap, BlocksGrowUntilTheyHaveProvedTheBest) {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    const Case model =
        seed % 2 == 0 ? random_case(seed, {.zeros = 0.1 * (seed % 3)}) : grid_case(seed, 3, 3, 2 + seed % 4 / 2, 1.5);
    Question question = every_other_variable(model);
    question.options = {{"cluster_size", 1}};
    const Reply reply = ask("belief_propagation", model, question);
    EXPECT_EQ(reply.answer.quality, MRF_EXACT);
    expect_right(model, question, reply, 1e-7);
  }
}

TEST(MarginalMap, UnderASmallBudgetItLiesBetweenTheShortcutAndItsBound) {
  int unproved = 0;
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const Case model = grid_case(seed, 8, 10, 2, 1);
    Question question = every_other_variable(model);
    const double best = ask("junction_tree", model, question).best_log_measures[0];
    const double shortcut = log_measure_of(model, question, ask("junction_tree", model, {.outputs = MRF_BEST}).best);
    question.time_limit = 0.02;
    const Reply reply = ask("belief_propagation", model, question);
    EXPECT_NEAR(reply.best_log_measures[0], log_measure_of(model, question, reply.best), 1e-9);
    EXPECT_GE(reply.best_log_measures[0], shortcut - 1e-9);
    if (reply.answer.quality == MRF_EXACT) continue;
    ++unproved;
    EXPECT_EQ(reply.answer.quality, MRF_UNCONVERGED);
    ASSERT_NE(reply.answer.outputs & MRF_BEST_UPPER_BOUND, 0);
    EXPECT_GE(reply.answer.best_upper_bound, best);
  }
  EXPECT_GT(unproved, 0);
}

TEST(MarginalMap, ASumThatIsOutOfReachIsCalledAnEstimate) {
  Driver driver("belief_propagation", grid_case(1, 26, 26, 2, 0.5),
                {.outputs = MRF_BEST, .maximised = {0, 300}, .time_limit = 0.2});
  EXPECT_EQ(driver.run().answer.quality, MRF_UNCONVERGED);
  EXPECT_THAT(driver.context.warnings, testing::Contains(testing::HasSubstr("the log measure is an estimate")));
}

}  // namespace
}  // namespace mrf::test
