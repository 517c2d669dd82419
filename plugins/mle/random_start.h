// Where a fit with hidden variables begins.
//
// At zero nothing tells a hidden variable's states apart, and no gradient ever would. Random weights do, but on many
// neighbours they leave one state with nearly all the rows, and the others then never recover. So the rows are dealt
// out among the states, alike rows together, and the start is a rough fit to the table that is completed so.
#pragma once

#include <vector>

#include "mrf/plugin/context.hpp"
#include "mrf/plugin/training.hpp"

namespace mrf::mle {

// Whether some variable is hidden, or as good as hidden, and the job has no start that tells its states apart.
bool starts_at_a_saddle(const plugin::Job& job);

// The job's seed and `number` fix the weights.
std::vector<double> random_start(plugin::Context context, const plugin::Job& job, uint64_t number);

}  // namespace mrf::mle
