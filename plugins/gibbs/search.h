// A best assignment by simulated annealing. The replicas are chains like a sampler's: in lanes or, where there are
// many states or zeros between variables, in blocks.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "plugins/gibbs/block_sweep.h"
#include "plugins/gibbs/cooling.h"
#include "plugins/gibbs/starts.h"

namespace mrf::gibbs {

class Search {
 public:
  Search(const Program& program, uint32_t threads);

  // Fills its part of the answer, and returns whether it converged. If not, it has warned. It plans for `seconds`, but
  // goes on until a time limit stops it. `start`, if not null, has been checked.
  bool find_best(Context context, const Target& target, Starts& starts, const int32_t* start, double seconds,
                 core::Random& random, mrf_answer& answer);

 private:
  bool sweep_at(Context context, const Target& annealed, uint64_t sweeps);
  Cooling trace_cooling(Context context, Target annealed, uint64_t sweeps);
  void anneal(Context context, Target annealed, const Cooling& cooling, uint64_t sweeps, bool resamples);
  void resample(const double* log_tables);
  void climb(Context context, int32_t* assignment);
  void judge_replicas(Context context, mrf_answer& answer);

  const Program& program_;
  const Graph& graph_;
  std::unique_ptr<Chains> replicas_;
  std::optional<BlockScratch> scratch_;
  ShiftedTables shifted_;
  std::vector<int32_t> starts_;  // For each replica.
  std::vector<int32_t> assignment_;
  std::vector<std::pair<double, uint32_t>> ranking_;
  Target target_;
  double unit_ = 1;
  uint32_t agreeing_ = 0;  // The replicas of this round that ended at the best log measure.
};

}  // namespace mrf::gibbs
