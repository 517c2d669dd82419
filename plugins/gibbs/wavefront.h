// A wavefront schedule: an order for several sweeps that has the same result as making them one by one, but suits
// caches and threads.
//
// All that matters is that two neighbouring chunks take turns. So a chunk may run ahead of distant ones, and a wave of
// sweeps passes through a large model while each region is in the cache. For threads the model is cut into parts. In
// one phase each part goes as far as it can without a turn from another; then the cuts move, and the chunks beside them
// catch up. In a model with no locality this comes down to a phase for each colour.
#pragma once

#include <cstdint>
#include <vector>

#include "plugins/gibbs/lane_plan.h"

namespace mrf::gibbs {

// The chunks that each part redraws, in order. The parts of a phase may run at once.
using Phase = std::vector<std::vector<uint32_t>>;

std::vector<Phase> plan_wavefront(const LanePlan& plan, uint32_t sweeps, uint32_t parts);

}  // namespace mrf::gibbs
