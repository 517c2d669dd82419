// Finds a cheap way to compute some outputs within a memory limit.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/elimination/domains.h"
#include "core/elimination/lane_plan.h"
#include "mrf/plugin/inference.hpp"
#include "plugins/junction_tree/schedule.h"

namespace mrf::junction_tree {

struct Plan {
  mrf_outputs outputs = 0;

  // The schedule runs once for each assignment of these variables: a slice.
  std::vector<uint32_t> conditioned;
  double slices = 1;

  // A hopeless job has neither, and only a rough cost.
  std::unique_ptr<const core::Leaves> leaves;
  std::optional<Schedule> schedule;
  std::unique_ptr<const core::LanePlan> lanes;  // For batches, where that is the quicker way.

  uint32_t width = 0;
  double seconds = 0;  // For one run, or one row of a batch.
  double program_bytes = 0;
  double arena_size = 0;  // In entries, without the scratch.
};

struct PlanRequest {
  const plugin::Problem& problem;
  const core::Domains& domains;
  plugin::Context context;
  mrf_outputs outputs;  // One of MRF_BEST, MRF_SAMPLES and MRF_HESSIAN_PRODUCT, or any of the others.
  double effort;        // A multiple of the usual.
  double plan_count;    // The plans among which the problem's budget is shared.
};

// Over the memory limit it recomputes tables, and then conditions on variables. If 16 times the time is not enough, it
// returns the plan that does not fit.
Plan make_plan(const PlanRequest& request);

// About the peak while planning, which is more than the program keeps.
double planning_bytes(const plugin::Problem& problem);

// What one state takes, with this much arena and scratch.
double state_bytes(const plugin::Problem& problem, double entries);

}  // namespace mrf::junction_tree
