// One query's work with the chains: burn them in, average over their sweeps, judge the result, and draw samples.
#pragma once

#include <cstdint>

#include "plugins/gibbs/ensemble.h"
#include "plugins/gibbs/verdict.h"

namespace mrf::gibbs {

class SamplingRun {
 public:
  SamplingRun(Context context, const Program& program, const Target& target, Ensemble& ensemble, Starts& starts,
              Tally& tally, UnseenStates& unseen, double seconds);

  // Fills the answer's averages and samples, and returns whether it converged. If not, it has warned.
  bool answer(const mrf_query& query, bool continues, mrf_answer& answer);

 private:
  Chains& chains() { return ensemble_.chains(); }
  double kept_sweep_seconds(mrf_outputs kept, uint64_t thin);
  double affordable_sweeps(mrf_outputs kept, uint64_t thin);
  uint64_t patience() const;

  uint64_t advance(uint64_t sweeps, uint64_t thin, mrf_outputs kept, const char* stage);
  uint64_t advance_in_slices(uint64_t sweeps, uint64_t thin, mrf_outputs kept, const char* stage);
  void measure(uint64_t sweeps, uint64_t thin, mrf_outputs kept, uint32_t least_segments, const char* stage);
  Verdict judge();

  bool pilot(uint64_t sweeps, bool apart);
  void burn_in(bool apart, bool training);
  Verdict average_until_precise(mrf_outputs outputs, mrf_answer& answer);
  bool take_training_step(mrf_answer& answer);
  void draw_samples(uint64_t count, int32_t* samples);

  Context context_;
  const Program& program_;
  const Settings& settings_;
  const Target& target_;
  Ensemble& ensemble_;
  Course& course_;
  Starts& starts_;
  Tally& tally_;
  UnseenStates& unseen_;
  double seconds_;  // What is left of the budget, by the guessed cost of the work so far.
  bool stopped_ = false;
};

}  // namespace mrf::gibbs
