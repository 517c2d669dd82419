// A backend that improves its answer as it goes must keep that answer, whenever it is stopped.
#include <gtest/gtest.h>

#include "tests/support/driver.h"

namespace mrf::test {
namespace {

// Stops it at each of the first polls, and then at ever later ones, until it ends by itself.
void stop_at_any_time(const std::string& backend, const Case& model, const Question& question,
                      const std::function<void(const Reply&)>& check = nullptr) {
  SCOPED_TRACE(backend);
  Driver driver(backend, model, question);
  driver.run();
  bool has_answered = false;
  for (int64_t polls = 0; driver.context.polls_left < 0 || polls == 0; polls += 1 + polls / 8) {
    SCOPED_TRACE(polls);
    driver.context.polls_left = polls;
    const mrf_status status = status_of([&] {
      const Reply reply = driver.run();
      if (check) check(reply);
    });
    ASSERT_TRUE(status == MRF_OK || (status == MRF_STOPPED && !has_answered)) << status;
    has_answered = status == MRF_OK;
  }
  EXPECT_TRUE(has_answered);
}

TEST(Stopping, NeverLosesMarginals) {
  const Case model = grid_case(1, 8, 8, 3, 1);
  const mrf_outputs outputs = MRF_LOG_Z | MRF_MARGINALS;
  stop_at_any_time("belief_propagation", model, {.outputs = outputs, .time_limit = 0.02});
  stop_at_any_time("belief_propagation", model,
                   {.outputs = outputs, .options = {{"cluster_size", 1}, {"importance_samples", 500}}});
  stop_at_any_time("gibbs", model, {.outputs = MRF_MARGINALS, .options = {{"sweeps", 100}, {"burn_in", 20}}});
}

TEST(Stopping, NeverLosesTheBestAssignmentSoFar) {
  const Case model = grid_case(2, 10, 10, 3, 1);
  const auto has_its_measure = [&](const Reply& reply) {
    EXPECT_NEAR(reply.best_log_measures[0], model.graph().log_measure(model.log_tables.data(), reply.best.data()),
                1e-9);
  };
  for (const char* backend : {"belief_propagation", "gibbs", "graph_cut"})
    stop_at_any_time(backend, model, {.outputs = MRF_BEST, .time_limit = 0.02}, has_its_measure);
}

TEST(Stopping, NeverLosesAMarginalMapOrItsExactSum) {
  const Case model = grid_case(3, 8, 8, 2, 1);
  Question question = {.outputs = MRF_BEST, .time_limit = 0.05};
  for (uint32_t variable = 0; variable < 64; variable += 3) question.maximised.push_back(variable);
  stop_at_any_time("belief_propagation", model, question, [&](const Reply& reply) {
    Case held = model;
    for (const uint32_t variable : question.maximised) held.evidence[variable] = reply.best[variable];
    EXPECT_NEAR(reply.best_log_measures[0], ask("junction_tree", held, {.outputs = MRF_LOG_Z}).answer.log_z, 1e-9);
  });
}

}  // namespace
}  // namespace mrf::test
