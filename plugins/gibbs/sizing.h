// How much of the sampler fits the budget, and what it will cost. It reads the structure once and a sample of the
// tables.
#pragma once

#include <cstddef>
#include <cstdint>

#include "mrf/plugin/inference.hpp"
#include "plugins/gibbs/settings.h"

namespace mrf::gibbs {

// The outputs that are averages over scopes, all averages over sweeps, and all that come from the chains.
inline constexpr mrf_outputs kTables = MRF_COUNTS | MRF_JOINTS;
inline constexpr mrf_outputs kAverages = MRF_MARGINALS | kTables;
inline constexpr mrf_outputs kFromChains = kAverages | MRF_SAMPLES;
inline constexpr mrf_outputs kAnnealed = MRF_LOG_Z | MRF_BEST;

// Annealing for log Z moves this many assignments at once.
inline constexpr uint32_t kWalkers = 8;

// A variable with so many neighbours has a conditional that is past the range of the lanes.
inline constexpr uint32_t kLargeHub = 200;

// The most sweeps in one step of training, unless `sweeps` says otherwise.
inline constexpr uint64_t kStepSweeps = 16;

struct Sizes {
  uint32_t lane_chains = 0;   // None if a variable has too many states for a byte.
  uint32_t block_chains = 0;  // None if they are not wanted, or do not fit.
  bool searches_in_lanes = false;
  uint32_t blockings = 0;
  double block_bytes = 0;
  uint32_t temperatures = 1;
  size_t count_total = 0;  // The lengths of the counts and the joints, if they are wanted.
  size_t joint_total = 0;
  mrf_estimate estimate = sized<mrf_estimate>();
};

Sizes choose_sizes(const plugin::Problem& problem, const Settings& settings);

// The chains in a pack.
uint32_t lane_width(uint32_t chains);

// Whether a query is one of a trainer's many short steps.
inline bool is_training_step(const mrf_problem& problem, mrf_outputs outputs) {
  return problem.run_count > 1 && (outputs & kFromChains) == MRF_COUNTS;
}

}  // namespace mrf::gibbs
