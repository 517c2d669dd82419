// An answer with NaN, or of the wrong shape, is the plugin's error and never a result.
#pragma once

#include <string>

#include "mrf/plugin/inference.hpp"

namespace mrf::core {

// Each says what is wrong with the answer, or is empty. `room` is the answer as the plugin was given it.
std::string find_fault(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& room,
                       const mrf_answer& answer);
std::string find_fault(const plugin::Problem& problem, const mrf_batch& batch, const mrf_batch_answer& room,
                       const mrf_batch_answer& answer);

}  // namespace mrf::core
