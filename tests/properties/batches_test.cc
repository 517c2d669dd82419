// A batch gives each row what a query of its own would, on generated models.
#include <gmock/gmock.h>

#include <cmath>

#include "mrf/mrf.hpp"
#include "tests/host/runtime/models.h"
#include "tests/properties/trial.h"

namespace mrf::test {
namespace {

// Rows for a trial's model. They have gaps of their own, or few patterns of them.
struct RandomBatch {
  RandomBatch(const Trial& trial, const Model& model, uint64_t seed) : random(seed, 7), count(1 + random.below(20)) {
    const Graph graph = model.graph();
    const double seen = random.uniform();
    const uint32_t patterns = random.below(2) == 0 ? 2 : count;
    for (uint32_t row = 0; row < count; ++row) {
      core::Random pattern(seed, row % patterns);
      for (const uint32_t states : trial.cardinalities) {
        evidence.push_back(pattern.uniform() < seen ? static_cast<int32_t>(random.below(states)) : MRF_UNOBSERVED);
      }
      weights.push_back(4 * random.uniform() - 2);
    }
    for (uint32_t sets = std::array{0U, 1U, count}[random.below(3)]; sets > 0; --sets) {
      for (const double value : model.log_tables()) log_tables.push_back(value + random.uniform());
    }
    for (uint32_t variable = 0; variable < graph.variable_count && seed % 3 == 0; variable += 2) {
      Likelihood& likelihood = likelihoods.emplace_back(Likelihood{variable});
      likelihood.values.resize(size_t{graph.cardinalities[variable]} * (random.below(2) == 0 ? 1 : count));
      for (double& value : likelihood.values) value = random.below(8) == 0 ? 0 : random.uniform();
    }
  }

  BatchRequest whole(mrf_outputs outputs) const {
    return {outputs, count, evidence, log_tables, likelihoods, {}, {}, {}, 0, true};
  }

  template <class T>
  static std::span<const T> part(const std::vector<T>& values, size_t length, size_t row) {
    return values.size() <= length ? values : std::span(values).subspan(row * length, length);
  }

  // The row's tables and likelihoods as plain factors of a model, so that the reference shares no code for them.
  Model model_of_row(Model model, size_t row) const {
    if (!log_tables.empty()) model.set_log_tables(part(log_tables, model.log_tables().size(), row));
    for (const auto& [variable, values] : likelihoods) {
      model.add_factor(Scope(&variable, 1), part(values, model.graph().cardinalities[variable], row), MRF_VALUES);
    }
    return model;
  }

  core::Random random;
  uint32_t count;
  std::vector<int32_t> evidence;
  std::vector<double> log_tables;
  std::vector<double> weights;
  std::vector<Likelihood> likelihoods;
};

auto near(std::span<const double> right, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), copied(right));
}

void expect_rows_as_alone(const Host& host, const BackendOptions& options, uint64_t seed, Family family) {
  SCOPED_TRACE(seed);
  const Trial trial = random_trial(seed, family);
  const Model model = model_of(trial.to_case());
  const Graph graph = model.graph();
  const RandomBatch rows(trial, model, seed);
  const Session session = host.open(model, options);
  BatchRequest request = rows.whole(MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS);
  const BatchResult sums = session.infer_many(request);
  const BatchResult best = session.infer_many(rows.whole(MRF_BEST));
  request.weights = rows.weights;
  const BatchResult summed = session.infer_many(request);
  ASSERT_EQ(sums.quality(), MRF_EXACT);

  std::vector<double> total(graph.entry_total());
  double loosest = 0;
  for (size_t row = 0; row < rows.count; ++row) {
    SCOPED_TRACE(row);
    const Model own = rows.model_of_row(model, row);
    const Assignment evidence = copied(rows.part(rows.evidence, graph.variable_count, row));
    Result right;
    const auto ask = [&] {
      host.open(own, family.large ? "junction_tree" : "enumeration").run({request.outputs | MRF_BEST, evidence}, right);
    };
    const mrf_status status = to_status(ask, [](const char*) {});
    ASSERT_EQ(sums.is_possible(row), status == MRF_OK);
    ASSERT_EQ(best.is_possible(row), status == MRF_OK);
    if (status != MRF_OK) {
      ASSERT_EQ(status, MRF_IMPOSSIBLE);
      EXPECT_EQ(sums.log_z(row), -HUGE_VAL);
      EXPECT_EQ(best.best_log_measure(row), -HUGE_VAL);
      EXPECT_THAT(copied(sums.counts(row)), testing::Each(0.0));
      continue;
    }
    double largest = 1;  // Logs are right to the last bits of the largest that goes into them.
    for (const double value : own.log_tables()) largest = std::max(largest, std::isinf(value) ? 0 : std::abs(value));
    const double tolerance = 1e-11 * largest;
    loosest = std::max(loosest, tolerance);
    EXPECT_NEAR(sums.log_z(row), right.log_z(), tolerance);
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      EXPECT_THAT(copied(sums.marginal(row, variable)), near(right.marginal(variable), tolerance));
      if (evidence[variable] < 0) continue;
      EXPECT_EQ(best.best(row)[variable], evidence[variable]);
    }
    EXPECT_THAT(copied(sums.counts(row)), near(right.counts().first(total.size()), tolerance));
    for (size_t entry = 0; entry < total.size(); ++entry) total[entry] += rows.weights[row] * right.counts()[entry];
    EXPECT_NEAR(best.best_log_measure(row), right.best_log_measure(), tolerance);
    EXPECT_NEAR(own.graph().log_measure(own.log_tables().data(), best.best(row).data()), right.best_log_measure(),
                tolerance);
  }
  EXPECT_THAT(copied(summed.summed_counts()), near(total, 40 * loosest));
}

void expect_batches_as_alone(const BackendOptions& options, uint64_t trials, Family family = {}) {
  const Host host;
  for (uint64_t seed = 0; seed < trials && !testing::Test::HasFailure(); ++seed) {
    expect_rows_as_alone(host, options, seed, family);
  }
}

TEST(Batches, ByAuto) { expect_batches_as_alone({}, 100); }
TEST(Batches, ByTheHostsLoop) { expect_batches_as_alone({"enumeration"}, 60); }
TEST(Batches, InTheLanesOfJunctionTree) { expect_batches_as_alone({"junction_tree"}, 300); }
TEST(Batches, InTheLanesOfChain) { expect_batches_as_alone({"chain"}, 300, {.paths = true}); }
TEST(Batches, OnLongChains) { expect_batches_as_alone({"chain"}, 20, {.large = true, .paths = true}); }
TEST(Batches, OnLargeModels) { expect_batches_as_alone({"junction_tree"}, 20, {.large = true}); }
TEST(Batches, InAWorker) { expect_batches_as_alone({.name = "junction_tree", .isolate = true}, 12); }

}  // namespace
}  // namespace mrf::test
