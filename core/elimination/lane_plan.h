// Exact elimination for a batch, with its rows side by side in vector lanes.
//
// All lanes take the same steps, whatever cells their rows lack: evidence is only in each variable's home, whose
// entries say which states a row allows (Darwiche's indicators). A marginal is the belief of that home. No step
// mixes lanes, so a row's answer is the same beside any others. A row that needs logs is left unanswered.
#pragma once

#include <memory>

#include "core/elimination/lane_schedule.h"
#include "mrf/plugin/batch.hpp"

namespace mrf::core {

// About what a row costs, beside the arithmetic, when it is a call of its own.
inline constexpr double kSecondsPerCall = 2e-7;

class LanePlan {
 public:
  // Whether the problem has batches, lanes give these outputs, and the tree's tables have few enough entries in all.
  static bool may_suit(const plugin::Problem& problem, mrf_outputs outputs, double table_entries);

  // The leaves have their homes apart. `outputs` is as for a LaneSchedule.
  LanePlan(std::unique_ptr<const Leaves> leaves, Products products, mrf_outputs outputs);

  double seconds_per_row() const;
  double program_bytes() const;
  size_t scratch_size() const;  // In doubles.

  // As mrf_inference::run_batch. It answers no row if the batch asks for more than the plan gives. The scratch is
  // aligned to a cache line.
  void run(plugin::Context context, double* scratch, const mrf_batch& batch, mrf_batch_answer& answer) const;

 private:
  friend class LaneRun;

  std::unique_ptr<const Leaves> leaves_;
  mrf_outputs outputs_;
  LaneSchedule schedule_;

  std::vector<LaneState> states_;       // For each entry of the homes.
  std::vector<uint64_t> state_places_;  // The same, in an array by state of the model.
  std::vector<uint32_t> homeless_;
};

}  // namespace mrf::core
