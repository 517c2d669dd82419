// An answer with NaN, of the wrong shape, or at odds with itself or the evidence, is the plugin's error and never a
// result.
#pragma once

#include <string>

#include "mrf/plugin/inference.hpp"

namespace mrf::core {

// Before a run: spoils the first value of each array that is asked for, so that one left unwritten is a fault.
void spoil_arrays(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& room);
void spoil_arrays(const plugin::Problem& problem, const mrf_batch& batch, const mrf_batch_answer& room);

// Each says what is wrong with the answer, or is empty. `room` is the answer as the plugin was given it.
std::string find_fault(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& room,
                       const mrf_answer& answer);
std::string find_fault(const plugin::Problem& problem, const mrf_batch& batch, const mrf_batch_answer& room,
                       const mrf_batch_answer& answer);

}  // namespace mrf::core
