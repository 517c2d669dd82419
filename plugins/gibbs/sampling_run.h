// One query's work with the chains: burn them in, average over their sweeps, check convergence, and draw samples.
#pragma once

#include <cstdint>

#include "plugins/gibbs/convergence.h"
#include "plugins/gibbs/ensemble.h"

namespace mrf::gibbs {

class SamplingRun {
 public:
  SamplingRun(Context context, const Program& program, const Target& target, Ensemble& ensemble, Starts& starts,
              ChainStatistics& statistics, UnseenStates& unseen, double seconds);

  // Fills the answer's averages and samples, and returns whether it converged. If not, it has warned.
  bool answer(const mrf_query& query, bool continues, mrf_answer& answer);

 private:
  Chains& chains() { return ensemble_.chains(); }
  double kept_sweep_seconds(mrf_outputs kept, uint64_t thin);
  double affordable_sweeps(mrf_outputs kept, uint64_t thin);
  uint64_t longest_pilot() const;

  uint64_t advance(uint64_t sweeps, uint64_t thin, mrf_outputs kept, const char* stage);
  uint64_t advance_in_slices(uint64_t sweeps, uint64_t thin, mrf_outputs kept, const char* stage);
  void measure(uint64_t sweeps, uint64_t thin, mrf_outputs kept, uint32_t least_segments, const char* stage);
  Convergence check_convergence();

  bool pilot(uint64_t sweeps, bool dispersed);
  void burn_in(bool dispersed, bool training);
  Convergence average_until_precise(mrf_outputs outputs, mrf_answer& answer);
  bool take_training_step(mrf_answer& answer);
  void draw_samples(uint64_t count, int32_t* samples);

  Context context_;
  const Program& program_;
  const Settings& settings_;
  const Target& target_;
  Ensemble& ensemble_;
  Continuation& continuation_;
  Starts& starts_;
  ChainStatistics& statistics_;
  UnseenStates& unseen_;
  double seconds_;       // What is left of the budget, by the guessed cost of the work so far.
  double slowdown_ = 1;  // How far the guess has proved too low, beyond its usual error. It only cuts the slices.
  bool is_timed_ = false;
  bool stopped_ = false;
};

}  // namespace mrf::gibbs
