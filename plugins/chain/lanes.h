// For batches of sequences with few states, whose own rows of states are too short to fill vectors.
#pragma once

#include <memory>

#include "core/elimination/lane_plan.h"
#include "plugins/chain/paths.h"

namespace mrf::chain {

// The forward recursion along each path, with the rows of a batch side by side. It is null if the problem has no
// batches, or lanes would be no quicker than the runs that `alone` estimates or would not fit beside them.
std::unique_ptr<const core::LanePlan> plan_lanes(const plugin::Problem& problem, const Paths& paths,
                                                 const mrf_estimate& alone);

}  // namespace mrf::chain
