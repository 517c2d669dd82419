// An answer with NaN, or of the wrong shape, is the plugin's error and never a result.
#pragma once

#include "mrf/plugin/inference.h"

namespace mrf::runtime {

// What is wrong with the answer, or null. `room` is the answer as the plugin was given it.
const char* find_fault(const mrf_problem& problem, const mrf_query& query, const mrf_answer& room,
                       const mrf_answer& answer);

}  // namespace mrf::runtime
