#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "core/random.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

constexpr const char* kPlugin = "belief_propagation";
constexpr mrf_outputs kSums = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS;

CaseOptions options_for(uint64_t seed) { return {.spread = seed % 3 == 0 ? 150 : 1.5, .zeros = seed % 2 * 0.3}; }

// Loopy belief propagation as the textbooks have it: every factor's messages at once, damped.
std::vector<double> textbook_marginals(const Case& model) {
  const Graph graph = model.graph();
  std::vector<std::vector<double>> to_variables(graph.factor_count, std::vector<double>(graph.state_total()));
  std::vector<double> beliefs(graph.state_total());
  for (int sweep = 0; sweep < 300; ++sweep) {
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      const Scope scope = graph.scope(factor);
      const auto table = graph.table_of(factor, model.log_tables.data());
      std::vector<double> sums(graph.state_total());
      for (size_t entry = 0; entry < table.size(); ++entry) {
        std::vector<size_t> states;
        double log_belief = table[entry];
        for (size_t i = scope.size(), rest = entry; i-- > 0; rest /= graph.cardinalities[scope[i]]) {
          states.push_back(graph.state_starts[scope[i]] + rest % graph.cardinalities[scope[i]]);
          log_belief += beliefs[states.back()] - to_variables[factor][states.back()];
        }
        for (const size_t state : states)
          sums[state] += std::exp(log_belief - beliefs[state] + to_variables[factor][state]);
      }
      for (const uint32_t variable : scope) {
        for (size_t state = graph.state_starts[variable]; state < graph.state_starts[variable + 1]; ++state) {
          const double step =
              (std::log(sums[state] / sums[graph.state_starts[variable]]) - to_variables[factor][state]) / 2;
          to_variables[factor][state] += step;
          beliefs[state] += step;
        }
      }
    }
  }
  for (double& belief : beliefs) belief = std::exp(belief);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    const auto own = graph.states_of(variable, beliefs.data());
    const double sum = std::reduce(own.begin(), own.end());
    for (double& belief : own) belief /= sum;
  }
  return beliefs;
}

TEST(BeliefPropagation, IsExactAtTheModelsWidthAndSaysSo) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Case model = random_case(seed, options_for(seed));
    Question question{.outputs = kSums | MRF_JOINTS | MRF_BEST, .joints = {{1, 0}}};
    if (seed % 5 < 2) question.promised_evidence = model.evidence;
    if (seed % 5 < 3) question.table_promise = MRF_TABLES_CONSTANT;
    const Reply reply = ask(kPlugin, model, question);
    EXPECT_EQ(reply.answer.quality, MRF_EXACT);
    expect_right(model, question, reply);
  }
}

TEST(BeliefPropagation, SmallestClustersAreLoopyBeliefPropagation) {
  const Case model = grid_case(1, 4, 4, 3, 0.8);
  const Reply reply = ask(kPlugin, model, {.options = {{"cluster_size", 1}, {"tolerance", 1e-11}}});
  EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
  EXPECT_THAT(reply.marginals, testing::Pointwise(testing::DoubleNear(1e-8), textbook_marginals(model)));
}

TEST(BeliefPropagation, LargerClustersComeCloser) {
  const Case model = grid_case(2, 4, 4, 2, 1.5);
  const Reply right = brute_force(model);
  const auto error_at = [&](double size) {
    const Reply reply = ask(kPlugin, model, {.options = {{"cluster_size", size}}});
    return std::inner_product(right.marginals.begin(), right.marginals.end(), reply.marginals.begin(), 0.0, std::plus(),
                              [](double a, double b) { return std::abs(a - b); });
  };
  EXPECT_LT(error_at(16), error_at(1) / 2);
  EXPECT_LT(error_at(64), 1e-9);
}

TEST(BeliefPropagation, CountsAreTheGradientOfItsLogZ) {
  for (const double size : {1, 27}) {
    const Case model = grid_case(3, 4, 4, 3, 0.7);
    Driver driver(kPlugin, model, {.options = {{"cluster_size", size}}});
    const Reply reply = driver.run();
    ASSERT_EQ(reply.answer.quality, MRF_CONVERGED);
    for (size_t entry = 0; entry < model.log_tables.size(); entry += 7) {
      const auto log_z_at = [&](double step) {
        Case moved = model;
        moved.log_tables[entry] += step;
        return driver.run(moved, {.outputs = MRF_LOG_Z}).answer.log_z;
      };
      EXPECT_NEAR(reply.counts[entry], (log_z_at(1e-4) - log_z_at(-1e-4)) / 2e-4, 1e-5);
    }
  }
}

TEST(BeliefPropagation, BoundsHoldAndSampledErrorsAreHonest) {
  int sampled = 0;
  double squares = 0;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    const Case model = random_case(seed, options_for(seed));
    const double size = seed % 4 == 0 ? 16 : 1;
    const Reply reply = ask(kPlugin, model,
                            {.outputs = MRF_LOG_Z | MRF_MARGINALS,
                             .seed = seed,
                             .options = {{"cluster_size", size}, {"importance_samples", 1000}}});
    if (reply.answer.quality == MRF_EXACT) continue;
    const double log_z = brute_force(model).answer.log_z;
    ASSERT_TRUE(reply.answer.outputs & MRF_LOG_Z_UPPER_BOUND);
    EXPECT_GE(reply.answer.log_z_upper_bound, log_z);
    if ((reply.answer.outputs & MRF_LOG_Z_LOWER_BOUND) != 0) {
      EXPECT_LE(reply.answer.log_z_lower_bound, log_z);
    }
    EXPECT_THAT(reply.marginals, testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1 + 1e-12))));
    if (reply.answer.log_z_error < 2e-3) continue;
    squares += std::pow((reply.answer.log_z - log_z) / reply.answer.log_z_error, 2);
    ++sampled;
  }
  ASSERT_GT(sampled, 30);
  EXPECT_NEAR(std::sqrt(squares / sampled), 1, 0.3);
}

TEST(BeliefPropagation, SearchProvesTheBestAssignmentOfASmallModel) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Case model = random_case(seed, options_for(seed));
    const Question question{.outputs = MRF_BEST, .options = {{"cluster_size", 1}}};
    const Reply reply = ask(kPlugin, model, question);
    EXPECT_EQ(reply.answer.quality, MRF_EXACT);
    expect_right(model, question, reply, 1e-8);
  }
}

TEST(BeliefPropagation, AnUnprovedBestAssignmentComesWithABound) {
  const Case model = grid_case(4, 12, 12, 3, 2);
  const double best = ask(kPlugin, model, {.outputs = MRF_BEST}).best_log_measures[0];
  const Reply rough = ask(kPlugin, model, {.outputs = MRF_BEST, .options = {{"cluster_size", 1}}, .time_limit = 1e-3});
  EXPECT_EQ(rough.answer.quality, MRF_UNCONVERGED);
  EXPECT_GE(rough.answer.best_upper_bound, best);
  EXPECT_LE(rough.best_log_measures[0], best + 1e-9);
  EXPECT_DOUBLE_EQ(rough.best_log_measures[0], model.graph().log_measure(model.log_tables.data(), rough.best.data()));
}

TEST(BeliefPropagation, OscillationIsUnconvergedAndNeverNaN) {
  core::Random random(5);
  Case frustrated(std::vector<uint32_t>(20, 2));
  for (uint32_t a = 0; a < 20; ++a) {
    frustrated.add_factor({a}, {1, 1 + random.uniform()});
    for (uint32_t b = 0; b < a; ++b) {
      const double tie = random.below(2) == 0 ? 0.3 : 1 / 0.3;
      frustrated.add_factor({a, b}, {tie, 1, 1, tie});
    }
  }
  Driver driver(kPlugin, frustrated, {.options = {{"cluster_size", 1}, {"damping", 0}}});
  const Reply reply = driver.run();
  EXPECT_EQ(reply.answer.quality, MRF_UNCONVERGED);
  EXPECT_THAT(driver.context.warnings, testing::ElementsAre(testing::HasSubstr("not settled")));
  EXPECT_TRUE(std::isfinite(reply.answer.log_z));
  EXPECT_NEAR(std::reduce(reply.marginals.begin(), reply.marginals.end()), 20, 1e-9);
}

TEST(BeliefPropagation, GivesOneAnswerOnAnyNumberOfThreads) {
  for (const double size : {1, 1 << 17}) {
    const Case model = size == 1 ? grid_case(6, 60, 60, 4, 0.5) : grid_case(6, 10, 10, 4, 0.5);
    Question question{
        .options = {{"cluster_size", size}, {"max_sweeps", 2}, {"bounds", 1}, {"importance_samples", 200}},
        .time_limit = 2};
    const Reply one = ask(kPlugin, model, question);
    question.threads = 3;
    const Reply three = ask(kPlugin, model, question);
    EXPECT_EQ(one.counts, three.counts);
    EXPECT_EQ(one.answer.log_z, three.answer.log_z);
    EXPECT_EQ(one.answer.log_z_upper_bound, three.answer.log_z_upper_bound);
  }
}

TEST(BeliefPropagation, ClustersFollowTheMemoryLimit) {
  const Case model = grid_case(7, 25, 25, 2, 0.5);
  double before = 0;
  for (const uint64_t limit : {4 << 20, 32 << 20}) {
    const Driver driver(kPlugin, model, {.memory_limit = limit, .time_limit = 2});
    const double bytes = driver.estimate.program_bytes + driver.estimate.state_bytes;
    EXPECT_LE(bytes, limit);
    EXPECT_GT(bytes, 3 * before);
    before = bytes;
  }
}

TEST(BeliefPropagation, GivesTheAnswerSoFarWhenStopped) {
  Driver driver(kPlugin, grid_case(8, 8, 8, 2, 1), {.options = {{"cluster_size", 1}}});
  driver.context.cancelled = true;
  const Reply reply = driver.run();
  EXPECT_EQ(reply.answer.quality, MRF_UNCONVERGED);
  EXPECT_NEAR(std::reduce(reply.marginals.begin(), reply.marginals.end()), 64, 1e-9);
}

TEST(BeliefPropagation, IsExactOnLargeClustersWhoseEntriesUnderflow) {
  Case model = grid_case(9, 8, 8, 4, 1);
  for (double& entry : model.log_tables) entry *= 40;
  const Reply right = ask("junction_tree", model);
  const Reply reply = ask(kPlugin, model, {.options = {{"cluster_size", 1 << 22}}, .threads = 3});
  EXPECT_EQ(reply.answer.quality, MRF_EXACT);
  EXPECT_THAT(reply.marginals, testing::Pointwise(testing::DoubleNear(1e-9), right.marginals));
  EXPECT_THAT(reply.counts, testing::Pointwise(testing::DoubleNear(1e-9), right.counts));
}

TEST(BeliefPropagation, FindsAContradictionThatGoesRoundALoop) {
  Case model({2, 2, 2});
  model.add_factor({0, 1}, {1, 0, 0, 1});
  model.add_factor({1, 2}, {1, 0, 0, 1});
  model.add_factor({2, 0}, {0, 1, 1, 0});
  EXPECT_EQ(status_of([&] { ask(kPlugin, model); }), MRF_IMPOSSIBLE);
  EXPECT_EQ(status_of([&] {
              ask(kPlugin, model, {.outputs = MRF_BEST, .options = {{"cluster_size", 1}}});
            }),
            MRF_IMPOSSIBLE);
  model.evidence[1] = 0;
  EXPECT_EQ(status_of([&] { ask(kPlugin, model, {.options = {{"cluster_size", 1}}}); }), MRF_IMPOSSIBLE);
}

}  // namespace
}  // namespace mrf::test
