// The two halves of training, joined as an MPI program would join them.
#include "mrf/shard.h"

#include <gmock/gmock.h>

#include <cmath>

#include "mrf/fit.hpp"

namespace mrf {
namespace {

using Shard = std::unique_ptr<mrf_shard, decltype(&mrf_shard_free)>;

// Every shard of rows has all the weights.
mrf_status add_up(void* data, const double* weights, mrf_sums* total) {
  if (total->squares != nullptr || total->block != nullptr) return MRF_OK;
  for (const Shard& shard : *static_cast<std::vector<Shard>*>(data)) {
    std::vector<double> gradient(mrf_shard_get_facts(shard.get())->weight_count);
    mrf_sums part = {.size = sizeof(mrf_sums), .gradient = gradient.data()};
    if (const mrf_status status = mrf_shard_sum(shard.get(), weights, &part); status != MRF_OK) return status;
    total->loss += part.loss;
    for (size_t i = 0; total->gradient != nullptr && i < gradient.size(); ++i) total->gradient[i] += gradient[i];
  }
  return MRF_OK;
}

struct Shards : testing::Test {
  static constexpr size_t kRows = 300;

  Shards() {
    const Result samples = host.open(model).sample(kRows, {}, 1);
    for (size_t row = 0; row < kRows; ++row) {
      std::vector<int32_t> states(samples.sample(row).begin(), samples.sample(row).end());
      if (row % 5 == 0) states[row % states.size()] = MRF_UNOBSERVED;
      all.add(states);
      parts[row % 2].add(states);
    }
    mrf_shard* shard = nullptr;
    for (const Rows& part : parts) {
      const mrf_rows rows = c_rows(part, model);
      check(mrf_shard_of_rows(host.get(), model.get(), &rows, nullptr, &shard));
      shards.emplace_back(shard, mrf_shard_free);
    }
    check(mrf_shard_of_z(host.get(), model.get(), kRows, nullptr, &shard));
    shards.emplace_back(shard, mrf_shard_free);
    objective.weight_count = mrf_shard_get_facts(shard)->weight_count;
  }

  double loss(const std::vector<double>& weights, double* gradient = nullptr) {
    mrf_sums sums = {.size = sizeof(mrf_sums), .gradient = gradient};
    check(add_up(&shards, weights.data(), &sums));
    return sums.loss;
  }

  Host host;
  Model model = Model::read(MRF_SOURCE_DIR "/docs/examples/students.json");
  Rows all;
  std::array<Rows, 2> parts;
  std::vector<Shard> shards;
  mrf_objective objective = {.size = sizeof(mrf_objective), .sum = add_up, .data = &shards, .row_weight = kRows};
};

TEST_F(Shards, TheGradientIsThatOfTheLoss) {
  std::vector<double> weights(objective.weight_count);
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = std::sin(static_cast<double>(i));
  std::vector<double> gradient(weights.size());
  loss(weights, gradient.data());
  for (size_t i = 0; i < weights.size(); ++i) {
    std::vector<double> above = weights;
    std::vector<double> below = weights;
    above[i] += 1e-5;
    below[i] -= 1e-5;
    EXPECT_NEAR(gradient[i], (loss(above) - loss(below)) / 2e-5, 1e-5);
  }
}

TEST_F(Shards, TheLoopReachesTheLocalOptimum) {
  const TrainingOptions training = {.l2 = 1, .tolerance = 1e-9};
  const Fitted local = fit(host, model, all, {.training = training});
  const Fitted spread = fit(host, model, {}, {.training = training, .objective = &objective});
  EXPECT_NEAR(spread.report.objective, local.report.objective, 1e-4);
  EXPECT_NEAR(score(host, spread.model, all).mean, score(host, local.model, all).mean, 1e-4);

  std::vector<double> weights(objective.weight_count);
  check(mrf_minimise(host.get(), &objective, CTrainingOptions(training).get(), weights.data(), nullptr));
  EXPECT_NEAR(-loss(weights) / kRows, score(host, local.model, all).mean, 1e-4);
}

TEST_F(Shards, NeitherRowsNorZCanDescendAlone) {
  std::vector<double> weights(objective.weight_count);
  const mrf_descent descent = {.size = sizeof(mrf_descent), .rate = 1};
  for (const Shard& shard : shards)
    EXPECT_EQ(mrf_shard_descend(shard.get(), &descent, weights.data()), MRF_UNSUPPORTED);
}

TEST_F(Shards, AStopBeforeTheFirstSumKeepsTheStart) {
  const std::vector<double> start(objective.weight_count, 0.5);
  std::vector<double> weights(start.size());
  objective.sum = [](void*, const double*, mrf_sums*) -> mrf_status { return MRF_STOPPED; };
  EXPECT_EQ(mrf_minimise(host.get(), &objective, nullptr, weights.data(), nullptr), MRF_STOPPED);
  objective.start = start.data();
  objective.conditional = 1;
  EXPECT_EQ(mrf_minimise(host.get(), &objective, nullptr, weights.data(), nullptr), MRF_OK);
  EXPECT_EQ(weights, start);
}

TEST_F(Shards, AFailureOrABadSumEndsTheLoop) {
  std::vector<double> weights(objective.weight_count, NAN);
  EXPECT_THROW(loss(weights), Error);
  objective.sum = [](void*, const double*, mrf_sums*) -> mrf_status { return MRF_IMPOSSIBLE; };
  EXPECT_EQ(mrf_minimise(host.get(), &objective, nullptr, weights.data(), nullptr), MRF_IMPOSSIBLE);
  objective.sum = [](void*, const double*, mrf_sums* sums) -> mrf_status {
    if (sums->gradient != nullptr) sums->gradient[0] = NAN;
    return MRF_OK;
  };
  EXPECT_EQ(mrf_minimise(host.get(), &objective, nullptr, weights.data(), nullptr), MRF_INVALID);
}

}  // namespace
}  // namespace mrf
