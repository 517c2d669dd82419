#include "core/training/pseudo_likelihood.h"

#include <gtest/gtest.h>

#include "core/log_space.h"
#include "core/random.h"
#include "tests/support/recording_context.h"
#include "tests/support/training_case.h"

namespace mrf::core {
namespace {

using test::TrainingCase;

// From whole measures, for complete rows.
double defined_loss(const TrainingCase& data, std::span<const double> weights) {
  const auto& example = data.examples[0];
  const test::Case model = data.model_at(example, weights);
  const Graph graph = model.graph();
  double loss = 0;
  for (size_t index = 0; index < example.row_weights.size(); ++index) {
    const int32_t* row = example.rows.data() + index * graph.variable_count;
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      std::vector<int32_t> changed(row, row + graph.variable_count);
      double log_total = kLogZero;
      for (uint32_t state = 0; state < graph.cardinalities[variable]; ++state) {
        changed[variable] = static_cast<int32_t>(state);
        log_total = log_add(log_total, graph.log_measure(model.log_tables.data(), changed.data()));
      }
      loss += example.row_weights[index] * (log_total - graph.log_measure(model.log_tables.data(), row));
    }
  }
  return loss;
}

// All pairs, in either order, with rows at random: it may be too wide to draw from.
TrainingCase dense_case(uint64_t seed, uint32_t variable_count, uint32_t most_states, size_t row_count) {
  Random random(seed);
  std::vector<uint32_t> cardinalities = {most_states};
  while (cardinalities.size() < variable_count) cardinalities.push_back(1 + random.below(most_states));
  test::Case truth(cardinalities);
  for (uint32_t a = 0; a < variable_count; ++a) {
    for (uint32_t b = a; b < variable_count; ++b) {
      std::vector<uint32_t> scope = random.below(2) == 0 ? std::vector{a, b} : std::vector{b, a};
      if (a == b) scope.pop_back();
      truth.add_factor(scope, std::vector<double>(truth.graph().table_size(scope), 1));
    }
  }
  TrainingCase data = TrainingCase::table(truth, seed, 0);
  for (size_t row = 0; row < row_count; ++row) {
    for (const uint32_t states : cardinalities)
      data.examples[0].rows.push_back(static_cast<int32_t>(random.below(states)));
    data.examples[0].row_weights.push_back(0.5 + random.uniform());
  }
  return data;
}

std::vector<double> random_weights(const TrainingCase& data, double spread) {
  Random random(data.weight_count);
  std::vector<double> weights(data.weight_count);
  for (double& weight : weights) weight = spread * (2 * random.uniform() - 1);
  return weights;
}

std::pair<double, std::vector<double>> loss_at(TrainingCase& data, std::span<const double> weights,
                                               uint32_t threads = 1) {
  const test::RecordingContext context(threads);
  const plugin::Job job = data.job();
  std::vector<double> gradient(weights.size(), -77);
  PseudoLikelihood loss(context.view(), Features(job.features), Example(job.examples[0]));
  const double value = loss.evaluate(weights, gradient);
  return {value, gradient};
}

TEST(PseudoLikelihood, IsTheDefinitionAndHasItsGradient) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    TrainingCase data = seed % 2 == 0 ? TrainingCase::random(seed, 1, 0) : dense_case(seed, 2 + seed % 5, 4, 6);
    const std::vector<double> weights = random_weights(data, 1);
    const auto got = loss_at(data, weights);
    EXPECT_NEAR(got.first, defined_loss(data, weights), 1e-9);
    test::expect_gradient([&](auto point) { return defined_loss(data, point); }, weights, got.second);
  }
}

TEST(PseudoLikelihood, SurvivesOddsThatWouldOverflow) {
  TrainingCase data = dense_case(1, 6, 3, 20);
  for (const double spread : {30.0, 100.0, 1e4}) {
    const std::vector<double> weights = random_weights(data, spread);
    EXPECT_NEAR(loss_at(data, weights).first / defined_loss(data, weights), 1, 1e-12);
  }
}

TEST(PseudoLikelihood, TheMatrixAgreesWithTheFactorsOnWideNetworks) {
  for (const auto& [variables, states] : {std::pair(45, 4), std::pair(1100, 2)}) {
    TrainingCase data = dense_case(2, variables, states, 3);
    const test::RecordingContext context;
    const Example example(data.job().examples[0]);
    const std::vector<double> log_tables = random_weights(data, 0.2);
    std::vector<double> quick(log_tables.size());
    std::vector<double> slow(log_tables.size());
    const double loss =
        PairwiseConditionals::make(context.view(), example).value().evaluate(log_tables.data(), quick.data()).value();

    const Conditionals conditionals{Graph(example.graph)};
    Conditionals::Scratch scratch;
    double sum = 0;
    for (size_t row = 0; row < example.row_count; ++row) {
      const double scale = -example.row_weight(row);
      sum += scale * conditionals.log_probability(
                         log_tables.data(), example.row(row).data(), scratch, [&](const auto& distribution) {
                           distribution.for_each_entry([&](size_t state, size_t entry) {
                             slow[entry] +=
                                 scale * ((state == distribution.seen ? 1 : 0) - distribution.probabilities[state]);
                           });
                         });
    }
    EXPECT_NEAR(loss / sum, 1, 1e-11);
    double gap = 0;
    for (size_t entry = 0; entry < slow.size(); ++entry) gap = std::max(gap, std::abs(quick[entry] - slow[entry]));
    EXPECT_LT(gap, 1e-10);
  }
}

TEST(PseudoLikelihood, LeavesOutAMissingCellAndItsNeighbours) {
  test::Case chain({2, 2, 2});
  chain.add_factor({0, 1}, {1, 1, 1, 1});
  chain.add_factor({1, 2}, {1, 1, 1, 1});
  TrainingCase data = TrainingCase::table(chain, 0, 0);
  data.examples[0].rows = {MRF_UNOBSERVED, 0, 1};
  data.examples[0].row_weights = {1};
  EXPECT_NEAR(loss_at(data, std::vector<double>{5, 6, 7, 8, 0, std::log(3), 0, 0}).first, -std::log(0.75), 1e-12);
}

TEST(PseudoLikelihood, IsTheSameOnAnyNumberOfThreads) {
  TrainingCase data = dense_case(3, 8, 3, 3000);
  for (size_t cell = 0; cell < data.examples[0].rows.size(); cell += 101) data.examples[0].rows[cell] = MRF_UNOBSERVED;
  const std::vector<double> weights = random_weights(data, 1);
  EXPECT_EQ(loss_at(data, weights, 1), loss_at(data, weights, 3));
}

}  // namespace
}  // namespace mrf::core
