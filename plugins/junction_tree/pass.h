// Carries out a schedule on one slice.
//
// Each table is known only up to a factor, which keeps its greatest entry near 1. The forward pass adds up the logs of
// those factors. The reverse pass needs none of them, since every belief and every choice is normalised by itself.
#pragma once

#include <cstdint>
#include <span>

#include "core/elimination/contraction.h"
#include "plugins/junction_tree/tangents.h"

namespace mrf::junction_tree {

// The samples that a slice may overwrite. It takes each with the chance `share`.
struct Draws {
  int32_t* samples;
  uint64_t count;
  uint64_t seed;
  uint64_t first;  // The number of the first in the whole stream.
  uint64_t slice;
  double share;
};

// kLogs says whether tables hold logs, which cannot underflow, or scaled values, which are far faster.
template <bool kLogs>
class Pass {
 public:
  Pass(const Plan& plan, double* arena, core::Workspace& workspace)
      : plan_(plan), schedule_(*plan.schedule), arena_(arena), workspace_(workspace) {}

  // The sums and beliefs that follow carry these along, until it is called with null.
  void follow(const Tangents<kLogs>* tangents) { tangents_ = tangents; }

  // Gives the log of the slice's sum, or of its maximum. The three below may follow it once.
  core::Outcome forward(const double* log_tables, const int32_t* evidence, double& log_measure);

  core::Outcome add_beliefs(mrf_outputs outputs, const core::BeliefSums& sums);
  void choose_best(int32_t* assignment);
  void draw_samples(const Draws& draws);

 private:
  std::span<const Step> reverse_steps() const { return std::span(schedule_.steps).subspan(schedule_.forward_steps); }
  ChildTables children(const Step& step) const { return {arena_ + step.left, arena_ + step.right, kLogs}; }

  bool contract(const Step& step);
  void rescale(size_t start, size_t size, double peak);
  void add_belief(const Step& step, const core::BeliefSums& sums);
  void draw_through(std::span<const Step> steps, bool last, const Draws& draws);
  void poll();
  bool underflowed() { return !kLogs && workspace_.underflow.check(); }

  const Plan& plan_;
  const Schedule& schedule_;
  double* arena_;
  core::Workspace& workspace_;
  const Tangents<kLogs>* tangents_ = nullptr;
  const int32_t* evidence_ = nullptr;
  long double log_scale_ = 0;
  double seconds_done_ = 0;  // By the estimates.
  double next_poll_ = 1e-3;
  bool doomed_ = false;  // An underflow has been seen.
};

}  // namespace mrf::junction_tree
