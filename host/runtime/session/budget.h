// The memory and time that a job may take.
#pragma once

#include <cstdint>

#include "mrf/job.h"

namespace mrf::runtime {

struct Budget {
  // Validates the options, and fills in their defaults.
  explicit Budget(const mrf_backend_options& options);

  mrf_backend_options given;  // Without the name and the settings.
  uint64_t memory_limit;
  double time_limit;       // Infinite when none was given.
  double planned_seconds;  // The time limit, or a minute when there is none.
  double run_count;
  bool isolate;  // The limits are enforced, on worker processes.

  // Exact work that is estimated at this many times the planned seconds is refused rather than tried.
  double overrun_factor() const;
};

}  // namespace mrf::runtime
