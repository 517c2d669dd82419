// Turns the chains' statistics into an answer.
#pragma once

#include "mrf/plugin/query.h"
#include "plugins/gibbs/statistics.h"

namespace mrf::gibbs {

// Writes those of the marginals, counts and joints that are among the `outputs`.
void write_averages(const Graph& graph, const Target& target, const ChainStatistics& statistics, mrf_outputs outputs,
                    mrf_answer& answer);

}  // namespace mrf::gibbs
