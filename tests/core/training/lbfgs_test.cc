#include "core/training/lbfgs.h"

#include <gtest/gtest.h>
#include <lbfgs.h>

#include "core/random.h"
#include "tests/support/recording_context.h"

namespace mrf::core {
namespace {

// Logistic regression on a few features a row, of very different frequencies.
struct Logistic : Loss {
  Logistic(uint64_t seed, size_t weight_count, size_t row_count) {
    Random random(seed);
    for (size_t cell = 0; cell < row_count * kWidth; ++cell) {
      columns.push_back(static_cast<size_t>(std::pow(random.uniform(), 3) * static_cast<double>(weight_count)));
      values.push_back(2 * random.uniform() - (columns.back() % 2 == 0 ? 0.5 : 1.5));
    }
  }

  double evaluate(std::span<const double> weights, std::span<double> gradient) override {
    std::fill(gradient.begin(), gradient.end(), 0.0);
    double loss = 0;
    for (size_t first = 0; first < columns.size(); first += kWidth) {
      double margin = 0;
      for (size_t k = first; k < first + kWidth; ++k) margin += values[k] * weights[columns[k]];
      loss += std::log1p(std::exp(-margin));
      for (size_t k = first; k < first + kWidth; ++k) gradient[columns[k]] -= values[k] / (1 + std::exp(margin));
    }
    return loss * (1 + roughness * std::sin(1e7 * loss));
  }
  double relative_error() const override { return 10 * roughness; }

  static constexpr size_t kWidth = 5;
  std::vector<size_t> columns;
  std::vector<double> values;
  double roughness = 0;
};

struct Minimum {
  double objective;
  std::vector<double> weights;
  mrf_ending ending = 0;
};

Minimum minimise(Loss& loss, std::vector<double> start, Penalty penalty, uint32_t threads = 1,
                 double tolerance = 1e-12) {
  const test::RecordingContext context(threads);
  Lbfgs optimiser(context.view(), loss, start.size(), penalty, tolerance);
  optimiser.start(std::move(start));
  std::optional<mrf_ending> ending;
  for (int step = 0; step < 2000 && !ending; ++step) ending = optimiser.step();
  return {
      optimiser.evaluation().objective, {optimiser.weights().begin(), optimiser.weights().end()}, ending.value_or(0)};
}

Minimum minimise_with_liblbfgs(Loss& loss, int count, Penalty penalty) {
  std::pair<Loss&, double> problem = {loss, penalty.l2};
  const auto evaluate = [](void* data, const double* weights, double* gradient, int n, double /*step*/) {
    const auto& [smooth, l2] = *static_cast<std::pair<Loss&, double>*>(data);
    double value = smooth.evaluate(std::span(weights, n), std::span(gradient, n));
    for (int i = 0; i < n; ++i) {
      value += l2 * weights[i] * weights[i];
      gradient[i] += 2 * l2 * weights[i];
    }
    return value;
  };
  lbfgs_parameter_t settings;
  lbfgs_parameter_init(&settings);
  settings.epsilon = 1e-6;
  settings.orthantwise_c = penalty.l1;
  settings.linesearch = LBFGS_LINESEARCH_BACKTRACKING;
  const std::unique_ptr<double, void (*)(double*)> weights(lbfgs_malloc(count), lbfgs_free);
  double objective = 0;
  lbfgs(count, weights.get(), &objective, evaluate, nullptr, &problem, &settings);
  return {objective, {weights.get(), weights.get() + count}};
}

TEST(Lbfgs, ReachesTheMinimumThatLiblbfgsDoes) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    for (const Penalty penalty : {Penalty{0, 0.1}, Penalty{0.5, 0.01}, Penalty{2, 0}}) {
      Logistic loss(seed, 64, 300);
      const Minimum ours = minimise(loss, std::vector<double>(64), penalty);
      const Minimum theirs = minimise_with_liblbfgs(loss, 64, penalty);
      EXPECT_EQ(ours.ending, MRF_ENDED_CONVERGED);
      EXPECT_NEAR(ours.objective, theirs.objective, 1e-8);
      for (size_t i = 0; i < 64; ++i) {
        EXPECT_NEAR(ours.weights[i], theirs.weights[i], 1e-4);
        EXPECT_EQ(ours.weights[i] == 0, theirs.weights[i] == 0);
      }
    }
  }
}

TEST(Lbfgs, FollowsRosenbrocksValley) {
  struct Valley : Loss {
    double evaluate(std::span<const double> w, std::span<double> gradient) override {
      const double across = w[1] - w[0] * w[0];
      gradient[0] = 2 * (w[0] - 1) - 400 * across * w[0];
      gradient[1] = 200 * across;
      return (1 - w[0]) * (1 - w[0]) + 100 * across * across;
    }
  } valley;
  const Minimum found = minimise(valley, {-1.2, 1}, {});
  EXPECT_EQ(found.ending, MRF_ENDED_CONVERGED);
  EXPECT_NEAR(found.weights[0], 1, 1e-5);
  EXPECT_NEAR(found.weights[1], 1, 1e-5);
}

TEST(Lbfgs, GoesByTheSlopesWhereTheValueIsRough) {
  Logistic loss(1, 64, 300);
  const Minimum exact = minimise(loss, std::vector<double>(64), {0, 0.1});
  loss.roughness = 1e-5;
  const Minimum rough = minimise(loss, std::vector<double>(64), {0, 0.1}, 1, 1e-6);
  EXPECT_EQ(rough.ending, MRF_ENDED_CONVERGED);
  for (size_t i = 0; i < 64; ++i) EXPECT_NEAR(rough.weights[i], exact.weights[i], 0.02);
}

TEST(Lbfgs, SaysSoWhenTheGradientIsWrong) {
  struct Liar : Loss {
    double evaluate(std::span<const double> w, std::span<double> gradient) override {
      gradient[0] = -2 * w[0];
      return w[0] * w[0];
    }
  } liar;
  EXPECT_EQ(minimise(liar, {3}, {}).ending, MRF_ENDED_STALLED);
}

TEST(Lbfgs, IsTheSameOnAnyNumberOfThreads) {
  const std::vector<double> start(3 * kWeightGrain + 5);
  Logistic loss(2, start.size(), 5000);
  EXPECT_EQ(minimise(loss, start, {0.1, 1}, 1, 1e-4).weights, minimise(loss, start, {0.1, 1}, 3, 1e-4).weights);
}

TEST(Lbfgs, HasNothingToDoWithNoWeights) {
  Logistic loss(0, 0, 0);
  EXPECT_EQ(minimise(loss, {}, {}).ending, MRF_ENDED_CONVERGED);
}

// The block of weights 1 and 3 is [[3, 1], [1, 2]], whose inverse is [[2, -1], [-1, 3]] / 5.
TEST(InverseHessian, StartsFromItsBlockAndThenTakesTheLastChangeToTheLastStep) {
  const test::RecordingContext context;
  InverseHessian inverse(context.view(), {0.5, 9, 0.25, 9});
  inverse.set_block(DenseBlock({1, 3}, {2, 1, 1}, std::array{1.0, 1.0}));
  const auto expect_product = [&](std::vector<double> vector, std::array<double, 4> right) {
    inverse.apply(vector);
    for (size_t i = 0; i < right.size(); ++i) EXPECT_NEAR(vector[i], right[i], 1e-4);
  };
  expect_product({2, 5, 8, 0}, {1, 2, 2, -1});
  ASSERT_TRUE(inverse.learn({{1, 2, 2, -1}, {2, 5, 8, 0}}));  // It agrees with the guess, so nothing changes.
  expect_product({0, 0, 4, 5}, {0, -1, 1, 3});
  ASSERT_TRUE(inverse.learn({{1, 0, 1, 2}, {3, 1, 1, 1}}));
  expect_product({3, 1, 1, 1}, {1, 0, 1, 2});
}

}  // namespace
}  // namespace mrf::core
