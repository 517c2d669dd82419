// Log Z by cooling: walkers start where the measure is flat, and sweep as beta rises.
#pragma once

#include <cstdint>
#include <vector>

#include "plugins/gibbs/block_sweep.h"
#include "plugins/gibbs/chains.h"
#include "plugins/gibbs/program.h"
#include "plugins/gibbs/starts.h"

namespace mrf::gibbs {

class Annealer {
 public:
  Annealer(const Program& program, uint32_t threads);

  // `start`, if not null, has been checked. The search for a start is what proves the evidence possible.
  void set_target(Context context, const Target& target, Starts& starts, const int32_t* start, double seconds,
                  core::Random& random);

  // Fills its part of the answer within about `seconds`, and returns whether it converged. If not, it has warned.
  bool estimate_log_z(Context context, double seconds, mrf_answer& answer);

 private:
  struct alignas(64) Walker {
    core::Random random;
    std::vector<int32_t> assignment;
    double log_weight = 0;
  };

  double step_seconds() const;
  double beta_at(double progress) const;
  void sweep_walkers(Context context, uint64_t step, double next_beta);
  bool weigh_walkers(Context context, uint64_t steps);

  const Program& program_;
  const Graph& graph_;
  std::span<const Schedule> schedules_;
  Target target_;
  ShiftedTables shifted_;
  TemperedTables tempered_;
  std::vector<Walker> walkers_;
  std::vector<BlockScratch> scratch_;  // For each worker.
};

}  // namespace mrf::gibbs
