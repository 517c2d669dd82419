#include "plugins/belief_propagation/importance.h"

#include <atomic>

#include "core/elimination/domains.h"
#include "core/random.h"

namespace mrf::belief_propagation {
namespace {

struct Drawn {
  double log_measure = 0;
  double log_chance = 0;
};

Drawn draw(const JoinGraph& graph, Messages messages, core::Random& random, int32_t* assignment, double* numbers) {
  const MiniBucketHeuristic heuristic(graph, messages);
  Drawn drawn;
  for (auto index = static_cast<uint32_t>(graph.buckets.size()); index-- > 0;) {
    const Bucket& bucket = graph.buckets[index];
    const std::span<double> gains(numbers, bucket.cardinality);
    const std::span<double> chances(numbers + gains.size(), gains.size());
    const auto mix_in = [&](std::span<double> logs) {
      const double peak = *std::max_element(logs.begin(), logs.end());
      if (peak == core::kLogZero) return;
      double sum = 0;
      for (double& value : logs) sum += value = std::exp(value - peak);
      for (size_t state = 0; state < logs.size(); ++state) chances[state] += logs[state] / sum;
    };
    double* const scratch = numbers + 2 * gains.size();
    std::fill(chances.begin(), chances.end(), 0);
    heuristic.gains(index, assignment, gains.data(), scratch, [&](const Cluster& cluster, std::span<double> logs) {
      for (size_t state = 0; state < logs.size(); ++state)
        logs[state] = cluster.siblings * logs[state] + messages.arena[cluster.from_variable + state];
      mix_in(logs);
    });
    if (bucket.cluster_count == 0) mix_in({scratch, std::copy(gains.begin(), gains.end(), scratch)});

    double total = 0;
    for (size_t state = 0; state < gains.size(); ++state)
      total += gains[state] == core::kLogZero ? chances[state] = 0 : chances[state];
    if (total == 0) return {core::kLogZero, 0};
    size_t chosen = 0;
    double left = total * random.uniform();
    for (size_t state = 0; state < gains.size() && left >= 0; left -= chances[state++]) {
      if (chances[state] > 0) chosen = state;
    }
    assignment[bucket.variable] = static_cast<int32_t>(chosen);
    drawn.log_measure += gains[chosen];
    drawn.log_chance += std::log(chances[chosen] / total);
  }
  return drawn;
}

}  // namespace

ImportanceSampler::ImportanceSampler(const Graph& leaves, uint32_t threads)
    : workers_(threads, {std::vector<int32_t>(leaves.variable_count + 16),
                         std::vector<double>(3 * size_t{core::most_states(leaves)} + 8)}) {}

SampledZ ImportanceSampler::run(const JoinGraph& graph, Messages messages, uint64_t count, uint64_t seed,
                                plugin::Context context) {
  std::atomic<size_t> done = 0;
  context.parallel_for(batches_.size(), [&](size_t index, uint32_t worker) {
    Batch batch;
    core::Random random(seed, index);
    for (uint64_t sample = index; sample < count && !context.should_stop(); sample += batches_.size(), ++batch.count) {
      const Drawn drawn =
          draw(graph, messages, random, workers_[worker].assignment.data(), workers_[worker].numbers.data());
      batch.weights = core::log_add(batch.weights, drawn.log_measure - drawn.log_chance);
      batch.squares = core::log_add(batch.squares, 2 * (drawn.log_measure - drawn.log_chance));
      batch.best = std::max(batch.best, drawn.log_measure);
    }
    batches_[index] = batch;
    context.progress("importance sampling", static_cast<double>(++done) / static_cast<double>(batches_.size()));
  });

  Batch all;
  for (const Batch& batch : batches_) {
    all = {all.count + batch.count, core::log_add(all.weights, batch.weights),
           core::log_add(all.squares, batch.squares), std::max(all.best, batch.best)};
  }
  if (all.weights == core::kLogZero) return {};
  const double effective = std::exp(2 * all.weights - all.squares);
  return {all.count, all.weights - std::log(all.count), std::sqrt(std::max(1 / effective - 1 / all.count, 0.0)),
          effective, all.best};
}

}  // namespace mrf::belief_propagation
