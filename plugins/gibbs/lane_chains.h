// Plain Gibbs sampling, tuned: one variable at a time, in many chains at once.
#pragma once

#include <cstdint>
#include <memory>

#include "plugins/gibbs/chains.h"
#include "plugins/gibbs/program.h"

namespace mrf::gibbs {

// Threads take a pack of chains each, and any that are left over divide a large model among them. A random stream
// belongs to one chunk of one pack, so neither changes a result.
std::unique_ptr<Chains> make_lane_chains(const Program& program, uint32_t threads);

}  // namespace mrf::gibbs
