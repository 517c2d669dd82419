// Importance sampling from weighted mini-buckets.
//
// Each variable is drawn from the mixture, by weight, of its clusters' conditionals. No importance weight then exceeds
// the upper bound on Z, so their variance is finite and the standard error means what it says.
#pragma once

#include <array>
#include <vector>

#include "plugins/belief_propagation/heuristic.h"

namespace mrf::belief_propagation {

// Logs are relative to the upper bound.
struct SampledZ {
  double count = 0;
  double log_mean = core::kLogZero;
  double standard_error = 0;  // Of that log.
  double effective_samples = 0;
  double best_log_measure = core::kLogZero;  // Z is at least this.
};

class ImportanceSampler {
 public:
  ImportanceSampler(const Graph& leaves, uint32_t threads);

  // When it is told to stop, it uses the samples so far.
  SampledZ run(const JoinGraph& graph, Messages messages, uint64_t count, uint64_t seed, plugin::Context context);

 private:
  // One random stream. Sums are logs.
  struct Batch {
    double count = 0;
    double weights = core::kLogZero;
    double squares = core::kLogZero;
    double best = core::kLogZero;
  };

  struct Scratch {
    std::vector<int32_t> assignment;
    std::vector<double> numbers;
  };

  std::array<Batch, 64> batches_;
  std::vector<Scratch> workers_;
};

}  // namespace mrf::belief_propagation
