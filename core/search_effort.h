// A search for the best assignment uses all the time that it is given.
#pragma once

#include <algorithm>
#include <cmath>

#include "mrf/plugin/context.hpp"
#include "mrf/plugin/inference.hpp"

namespace mrf::core {

// Where there is no time limit, the problem with that of a search which someone is waiting for.
inline plugin::Problem with_default_effort(plugin::Problem problem, plugin::Context context) {
  constexpr double kSearchSeconds = 15;
  if (problem.outputs == MRF_BEST && std::isinf(context.seconds_left())) {
    problem.time_limit = std::min(problem.time_limit, kSearchSeconds * problem.run_count);
  }
  return problem;
}

}  // namespace mrf::core
