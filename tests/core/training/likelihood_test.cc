#include <gtest/gtest.h>

#include "core/random.h"
#include "core/training/stochastic_descent.h"
#include "core/training/train.h"
#include "plugins/crf/train.h"
#include "tests/plugins/crf/default_options.h"
#include "tests/support/driver.h"
#include "tests/support/training_case.h"

namespace mrf::core {
namespace {

using crf::train_by_sampling;

void train_by_likelihood(plugin::Context context, const plugin::Job& given, mrf_outcome& outcome) {
  const auto options = crf::default_options();
  plugin::Job job = given;
  job.options = options.data();
  crf::train_by_likelihood(context, job, outcome);
}
using test::RecordingContext;
using test::Trained;
using test::TrainingCase;

Trained train_on(const plugin::Job& job, const RecordingContext& context = RecordingContext()) {
  return test::trained(job, [&](mrf_outcome& outcome) { train_by_likelihood(context.view(), job, outcome); });
}

TEST(Likelihood, IsTheDefinitionAndHasItsGradient) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    TrainingCase data = TrainingCase::random(seed, 1 + seed % 4, seed % 2 == 0 ? 0 : 0.3);
    const plugin::Job job = data.job();
    Random random(seed);
    std::vector<double> weights(data.weight_count);
    for (double& weight : weights) weight = 2 * random.uniform() - 1;

    const auto evaluate = [&](uint32_t threads) {
      const RecordingContext context(threads);
      std::vector<double> gradient(weights.size(), -77);
      const double loss = plan_smooth_likelihood(context.view(), job)->evaluate(weights, gradient);
      return std::pair(loss, gradient);
    };
    const auto alone = evaluate(1);
    EXPECT_NEAR(alone.first, data.negative_log_likelihood(weights), 1e-9);
    test::expect_gradient([&](auto point) { return data.negative_log_likelihood(point); }, weights, alone.second);
    EXPECT_EQ(evaluate(3), alone);
  }
}

TEST(Likelihood, GuessesCurvaturesFromTheSquaresInTheData) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    TrainingCase data = TrainingCase::random(seed, 3, 0.2);
    const plugin::Job job = data.job();
    std::vector<double> squares(data.weight_count);
    std::vector<double> largest(data.weight_count);
    for (const mrf_example* each : job.training_examples()) {
      std::vector<double> counts(Graph(each->graph).entry_total());
      add_row_counts(Example(each), WhichRows::kAll, 1, counts);
      for_each_term(Features(job.features), Example(each), [&](size_t entry, size_t weight, double multiple) {
        squares[weight] += counts[entry] * multiple * multiple;
        largest[weight] = std::max(largest[weight], multiple * multiple);
      });
    }
    const RecordingContext context;
    const std::vector<double> got = plan_smooth_likelihood(context.view(), job)->curvatures();
    for (size_t i = 0; i < got.size(); ++i) EXPECT_NEAR(got[i], squares[i] + (largest[i] > 0 ? largest[i] : 1), 1e-9);
  }
}

TEST(Training, EndsWhereTheObjectiveIsFlat) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    TrainingCase data = TrainingCase::random(seed, 3, 0.2);
    plugin::Job job = data.job();
    job.l2 = 0.1;
    const Trained got = train_on(job);
    const auto objective = [&](std::span<const double> w) {
      return data.negative_log_likelihood(w) + job.l2 * std::inner_product(w.begin(), w.end(), w.begin(), 0.0);
    };
    EXPECT_EQ(got.outcome.ending, MRF_ENDED_CONVERGED);
    EXPECT_EQ(got.outcome.quality, MRF_EXACT);
    EXPECT_NEAR(got.outcome.objective, objective(got.weights), 1e-9);
    EXPECT_NEAR(got.outcome.log_likelihood, -data.negative_log_likelihood(got.weights), 1e-9);
    test::expect_gradient(objective, got.weights, std::vector<double>(got.weights.size()), 1e-4);
  }
}

TEST(Training, ResumesAfterAStopAsIfThereHadBeenNone) {
  TrainingCase data = TrainingCase::table(test::grid_case(1, 2, 2, 2, 1), 1, 200, 0.01);
  plugin::Job job = data.job();
  const Trained whole = train_on(job);

  RecordingContext context;
  data.iterations.clear();
  data.after_iteration = [&] { context.cancelled = data.iterations.size() == 4; };
  const Trained stopped = train_on(job, context);
  EXPECT_EQ(stopped.outcome.ending, MRF_ENDED_INTERRUPTED);
  EXPECT_EQ(stopped.outcome.iterations, 4U);
  EXPECT_NEAR(stopped.outcome.objective, data.negative_log_likelihood(stopped.weights), 1e-9);

  const std::vector<uint8_t> saved = data.checkpoint;
  job.resume = saved.data();
  job.resume_length = saved.size();
  const Trained resumed = train_on(job);
  EXPECT_EQ(resumed.weights, whole.weights);
  EXPECT_EQ(resumed.outcome.iterations, whole.outcome.iterations);

  for (job.resume_length = 0; job.resume_length < saved.size(); job.resume_length += 37) {
    EXPECT_EQ(test::status_of([&] { train_on(job); }), MRF_INVALID);
  }
}

TEST(Training, ResumingAFinishedRunChangesNothingUnlessTheToleranceDoes) {
  TrainingCase data = TrainingCase::table(test::grid_case(1, 2, 2, 2, 1), 1, 200);
  plugin::Job job = data.job();
  job.tolerance = 1e-2;
  const Trained whole = train_on(job);
  const std::vector<uint8_t> saved = data.checkpoint;
  job.resume = saved.data();
  job.resume_length = saved.size();
  const Trained again = train_on(job);
  EXPECT_EQ(again.weights, whole.weights);
  EXPECT_EQ(again.outcome.ending, MRF_ENDED_CONVERGED);
  EXPECT_EQ(data.checkpoint, saved);
  job.tolerance = 1e-11;
  EXPECT_GT(train_on(job).outcome.iterations, whole.outcome.iterations);
}

TEST(Training, ADamagedCheckpointIsRefusedOrHarmless) {
  TrainingCase data = TrainingCase::table(test::grid_case(1, 1, 2, 2, 1), 1, 20);
  const RecordingContext context;
  for (const auto train : {train_by_likelihood, train_by_sampling}) {
    plugin::Job job = data.job();
    const auto status = [&] {
      return test::status_of(
          [&] { test::trained(job, [&](mrf_outcome& outcome) { train(context.view(), job, outcome); }); });
    };
    job.max_iterations = 2;
    ASSERT_EQ(status(), MRF_OK);
    std::vector<uint8_t> bytes = data.checkpoint;
    bytes.push_back(0);
    job.resume = bytes.data();
    job.resume_length = bytes.size();
    EXPECT_EQ(status(), MRF_INVALID) << "with a byte to spare";
    job.resume_length = bytes.size() - 1;
    for (size_t at = 0; at < job.resume_length; ++at) {
      bytes[at] ^= 0xFF;
      const mrf_status got = status();
      EXPECT_TRUE(got == MRF_INVALID || (got == MRF_OK && at >= 16)) << "at " << at;
      bytes[at] ^= 0xFF;
    }
  }
}

// The optimum is at zero.
TEST(Training, AStochasticDescentThatIsCutShortGivesAMeanOfItsWeights) {
  struct Noisy : Loss {
    double evaluate(std::span<const double> weights, std::span<double> gradient) override {
      latest = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
      for (size_t i = 0; i < weights.size(); ++i) gradient[i] = 100 * weights[i] + random.uniform() - 0.5;
      return kUnknown;
    }
    Random random;
    double latest = 0;
  } loss;
  const RecordingContext context;
  StochasticDescent descent(context.view(), loss, 100, {}, 1);
  descent.start(std::vector<double>(100));
  for (int step = 0; step < 90; ++step) descent.step();
  const auto given = descent.weights();
  EXPECT_LT(std::inner_product(given.begin(), given.end(), given.begin(), 0.0), loss.latest / 2);
}

TEST(Training, StopsEarlyAtTheBestHeldOutFit) {
  const test::Case truth = test::grid_case(2, 2, 2, 3, 0.5);
  TrainingCase data = TrainingCase::table(truth, 1, 15);
  const TrainingCase unseen = TrainingCase::table(truth, 2, 100);
  data.held_out = unseen.examples;
  plugin::Job job = data.job();
  job.patience = 3;
  const Trained got = train_on(job);
  EXPECT_EQ(got.outcome.ending, MRF_ENDED_EARLY);
  EXPECT_NEAR(got.outcome.held_out, -unseen.negative_log_likelihood(got.weights), 1e-9);
  EXPECT_EQ(got.outcome.held_out, data.iterations[data.iterations.size() - 4].held_out);
  for (const mrf_iteration& iteration : data.iterations) EXPECT_LE(iteration.held_out, got.outcome.held_out);
}

TEST(Training, StochasticDescentFindsTheSameOptimum) {
  TrainingCase data = TrainingCase::table(test::grid_case(3, 2, 2, 2, 1), 1, 500);
  plugin::Job job = data.job();
  job.l1 = 2;
  job.l2 = 0.5;
  const RecordingContext context;
  const Trained got =
      test::trained(job, [&](mrf_outcome& outcome) { train_by_sampling(context.view(), job, outcome); });
  EXPECT_TRUE(std::isnan(got.outcome.objective));
  EXPECT_EQ(got.outcome.ending, MRF_ENDED_CONVERGED);
  double objective = data.negative_log_likelihood(got.weights);
  for (const double weight : got.weights) objective += Penalty{job.l1, job.l2}(weight);
  EXPECT_NEAR(objective, train_on(job).outcome.objective, 0.05);
}

}  // namespace
}  // namespace mrf::core
