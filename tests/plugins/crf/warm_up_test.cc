#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "core/random.h"
#include "plugins/crf/train.h"
#include "tests/plugins/crf/default_options.h"
#include "tests/support/driver.h"
#include "tests/support/training_case.h"

namespace mrf::crf {
namespace {

// Pairs of labels. Each has a word, of very different frequencies, the word's class, and a bias: so they are collinear.
struct Tagging {
  static constexpr uint32_t kWords = 60;
  static constexpr uint32_t kClasses = 4;

  explicit Tagging(double value = 1) {
    for (uint32_t attribute = 0; attribute <= kWords + kClasses + 1; ++attribute) {
      for (uint32_t entry = 0; entry < (attribute == kEdge ? 9 : 3); ++entry) data.entries.push_back(entry);
      data.term_starts.push_back(data.entries.size());
    }
    data.weight_count = data.entries.size();
    core::Random random(7);
    for (size_t index = 0; index < 400; ++index) add_example(random, value);
    job.emplace(data.job());
    features = *job->features;
    features.weights = nullptr;
    features.coefficients = nullptr;
    job->features = &features;
    job->conditional = 1;
    job->l2 = 0.5;
    job->options = options.data();
  }

  void add_example(core::Random& random, double value) {
    test::TrainingCase::Example example{test::grid_case(0, 1, 2, 3, 0)};
    const Graph graph = example.model.graph();
    for (uint32_t table = 0; table < graph.table_count; ++table) {
      const auto word = static_cast<uint32_t>(std::pow(random.uniform(), 3) * kWords);
      if (graph.scope(table).size() == 2) {
        example.attributes.push_back(kEdge);
      } else {
        example.attributes.insert(example.attributes.end(), {word, kWords + word % kClasses, kWords + kClasses});
        const auto label = static_cast<int32_t>(random.uniform() < 0.7 ? word % 3 : random.below(3));
        example.rows.push_back(random.uniform() < 0.05 ? MRF_UNOBSERVED : label);
      }
      example.attribute_starts.push_back(example.attributes.size());
    }
    example.values.assign(example.attributes.size(), value);
    example.row_weights = {0.5 + random.uniform()};
    data.examples.push_back(std::move(example));
  }

  test::Trained train(const test::RecordingContext& context = test::RecordingContext()) {
    data.iterations.clear();
    return test::trained(*job, [&](mrf_outcome& outcome) { train_by_likelihood(context.view(), *job, outcome); });
  }

  static constexpr uint32_t kEdge = kWords + kClasses + 1;
  test::TrainingCase data;
  mrf_features features{};
  std::array<mrf_value, kOptions.size()> options = default_options();
  std::optional<plugin::Job> job;
};

TEST(WarmUp, ReachesTheOptimumOfPlainLbfgsFromNearer) {
  for (const auto [value, l1, l2] :
       {std::array{1.0, 0.0, 0.5}, {30.0, 0.0, 0.5}, {1.0, 0.1, 0.1}, {1.0, 1.0, 0.0}, {1.0, 0.0, 0.01}}) {
    Tagging tagging(value);
    tagging.job->l1 = l1 * value;
    tagging.job->l2 = l2 * value * value;
    tagging.job->tolerance = 1e-9;
    const test::Trained warmed = tagging.train();
    const double warmed_first = tagging.data.iterations.front().objective;
    const std::vector<double> zeros(tagging.data.weight_count);
    tagging.job->start = zeros.data();
    const test::Trained plain = tagging.train();
    EXPECT_EQ(warmed.outcome.ending, MRF_ENDED_CONVERGED);
    EXPECT_NEAR(warmed.outcome.objective, plain.outcome.objective, 1e-4);
    EXPECT_LT(warmed_first, tagging.data.iterations.front().objective);
  }
}

TEST(WarmUp, CanBeSwitchedOff) {
  Tagging tagging;
  tagging.options.front().number = 0;
  tagging.job->max_iterations = 2;
  const test::Trained unasked = tagging.train();
  const std::vector<double> zeros(tagging.data.weight_count);
  tagging.job->start = zeros.data();
  EXPECT_EQ(tagging.train().weights, unasked.weights);
}

TEST(WarmUp, IsTheSameOnAnyThreadsAndAfterAResume) {
  Tagging tagging;
  tagging.job->max_iterations = 4;
  const test::Trained whole = tagging.train();
  EXPECT_EQ(tagging.train(test::RecordingContext(3)).weights, whole.weights);

  tagging.job->max_iterations = 2;
  tagging.train();
  const std::vector<uint8_t> saved = tagging.data.checkpoint;
  tagging.job->resume = saved.data();
  tagging.job->resume_length = saved.size();
  tagging.job->max_iterations = 4;
  EXPECT_EQ(tagging.train().weights, whole.weights);
}

TEST(WarmUp, AStopKeepsWhatItHasLearnedAndAResumeDoesItAgain) {
  Tagging tagging;
  tagging.job->max_iterations = 2;
  const test::Trained whole = tagging.train();

  const test::RecordingContext context;
  mrf_context stopping = *context.view().get();
  static int asks_left = 0;
  asks_left = 2000;  // A few passes.
  stopping.should_stop = [](const mrf_context* /*self*/) -> int32_t { return --asks_left < 0 ? 1 : 0; };
  const test::Trained stopped = test::trained(*tagging.job, [&](mrf_outcome& outcome) {
    train_by_likelihood(plugin::Context(&stopping), *tagging.job, outcome);
  });
  EXPECT_EQ(stopped.outcome.ending, MRF_ENDED_INTERRUPTED);
  EXPECT_TRUE(std::isnan(stopped.outcome.objective));
  EXPECT_NE(stopped.weights, std::vector<double>(stopped.weights.size()));

  const std::vector<uint8_t> saved = tagging.data.checkpoint;
  tagging.job->resume = saved.data();
  tagging.job->resume_length = saved.size();
  EXPECT_EQ(tagging.train().weights, whole.weights);
}

}  // namespace
}  // namespace mrf::crf
