#include "plugins/mle/methods.h"

#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/failure.h"
#include "tests/support/oracle.h"
#include "tests/support/recording_context.h"
#include "tests/support/training_case.h"

namespace mrf::mle {
namespace {

using test::Trained;
using test::TrainingCase;

Trained fit_by(Method method, const plugin::Job& job) {
  const test::RecordingContext context;
  return test::trained(job, [&](mrf_outcome& outcome) { fit(method, context.view(), {job}, outcome); });
}

TEST(Methods, MomentsMatchAtTheOptimum) {
  for (const Method method : {Method::kLbfgs, Method::kIpf}) {
    for (uint64_t seed = 0; seed < 12; ++seed) {
      TrainingCase data = TrainingCase::table(test::random_case(seed, {.spread = 0.4, .zeros = 0.1}, 4), seed, 2000);
      const auto& example = data.examples[0];
      const Trained got = fit_by(method, data.job());
      const Graph graph = example.model.graph();
      std::vector<double> frequencies(graph.entry_total());
      const double total = std::accumulate(example.row_weights.begin(), example.row_weights.end(), 0.0);
      for (size_t row = 0; row < example.row_weights.size(); ++row) {
        for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
          const size_t entry = graph.entry(graph.scope(factor), example.rows.data() + row * graph.variable_count);
          graph.table_of(factor, frequencies.data())[entry] += example.row_weights[row] / total;
        }
      }
      EXPECT_THAT(test::brute_force(data.model_at(example, got.weights)).counts,
                  testing::Pointwise(testing::DoubleNear(1e-4), frequencies));
      EXPECT_LT(got.outcome.moment_gap, 1e-4);
    }
  }
}

TEST(Methods, IpfMeetsLbfgsUnderPenaltiesAndMissingCells) {
  for (const auto& [l1, l2] : {std::pair(0.0, 1.0), std::pair(2.0, 0.5)}) {
    TrainingCase data = TrainingCase::table(test::grid_case(1, 2, 2, 2, 1), 1, 60, 0.05);
    plugin::Job job = data.job();
    job.l1 = l1;
    job.l2 = l2;
    const Trained by_ipf = fit_by(Method::kIpf, job);
    EXPECT_EQ(by_ipf.outcome.ending, MRF_ENDED_CONVERGED);
    EXPECT_THAT(by_ipf.weights, testing::Pointwise(testing::DoubleNear(1e-3), fit_by(Method::kLbfgs, job).weights));
  }
}

TEST(Methods, SamplingMeetsLbfgsWithMissingCells) {
  TrainingCase data = TrainingCase::table(test::grid_case(1, 2, 2, 2, 1), 1, 100, 0.1);
  plugin::Job job = data.job();
  job.l2 = 1;
  const Trained sampled = fit_by(Method::kStochastic, job);
  EXPECT_EQ(sampled.outcome.ending, MRF_ENDED_CONVERGED);
  EXPECT_THAT(sampled.weights, testing::Pointwise(testing::DoubleNear(5e-3), fit_by(Method::kLbfgs, job).weights));
}

TEST(Methods, IpfFitsATreeInOneSweep) {
  test::Case chain({2, 3, 2});
  chain.add_factor({0, 1}, {1, 2, 3, 4, 5, 1});
  chain.add_factor({1, 2}, {5, 1, 1, 2, 1, 4});
  TrainingCase data = TrainingCase::table(chain, 1, 500);
  plugin::Job job = data.job();
  job.max_iterations = 1;
  EXPECT_LT(fit_by(Method::kIpf, job).outcome.moment_gap, 1e-10);
}

TEST(Methods, WhatWasNeverSeenKeepsAFiniteWeight) {
  test::Case pair({2, 2});
  pair.add_factor({0, 1}, {1, 1, 1, 1});
  TrainingCase data = TrainingCase::table(pair, 0, 0);
  data.examples[0].rows = {0, 0, 1, 1};
  data.examples[0].row_weights = {3, 1};
  for (const Method method : {Method::kLbfgs, Method::kIpf, Method::kPseudo}) {
    const Trained got = fit_by(method, data.job());
    EXPECT_EQ(got.outcome.ending, MRF_ENDED_CONVERGED);
    for (const double weight : got.weights) EXPECT_LT(std::abs(weight), 100);
  }
}

TEST(Methods, AHiddenVariableLeavesTheSaddle) {
  test::Case star({2, 2, 2, 2});
  for (const uint32_t leaf : {1, 2, 3}) star.add_factor({0, leaf}, {9, 1, 1, 9});
  TrainingCase data = TrainingCase::table(star, 1, 150);
  for (size_t cell = 0; cell < data.examples[0].rows.size(); cell += 4) data.examples[0].rows[cell] = MRF_UNOBSERVED;
  plugin::Job job = data.job();
  job.tolerance = 1e-6;
  EXPECT_LT(fit_by(Method::kAuto, job).outcome.objective, data.negative_log_likelihood(star.log_tables));
  EXPECT_THAT(test::failure([&] { fit_by(Method::kPseudo, job); }), testing::HasSubstr("hidden"));
}

TEST(Methods, IpfRefusesGeneralFeatures) {
  TrainingCase data = TrainingCase::table(test::students(), 1, 10);
  data.term_weights[1] = 0;
  EXPECT_THAT(test::failure([&] { fit_by(Method::kIpf, data.job()); }), testing::HasSubstr("lbfgs"));
}

TEST(Methods, AutoFallsBackWhenNoBackendFits) {
  TrainingCase data = TrainingCase::table(test::students(), 1, 10);
  mrf_inference refusing = *test::oracle_backend();
  refusing.estimate = [](auto...) -> mrf_status { return MRF_TOO_LARGE; };
  plugin::Job job = data.job();
  job.backend = &refusing;
  const Trained got = fit_by(Method::kAuto, job);
  EXPECT_STREQ(got.outcome.method, "pseudo");
  EXPECT_TRUE(std::isnan(got.outcome.log_likelihood));
  job.backend_is_named = 1;
  EXPECT_THROW(fit_by(Method::kAuto, job), Error);
}

}  // namespace
}  // namespace mrf::mle
