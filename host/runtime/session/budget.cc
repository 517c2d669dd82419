#include "host/runtime/session/budget.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "host/process/control_group.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

uint64_t usable_memory() {
  static const auto machine =
      static_cast<uint64_t>(std::min(static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                                     process::control_group_limits().memory_bytes));
  uint64_t least = machine;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min<uint64_t>(least, limit.rlim_cur);
  }
  return least;
}

}  // namespace

Budget::Budget(const mrf_backend_options& options)
    : given{.size = sizeof(mrf_backend_options),
            .memory_limit = options.memory_limit,
            .time_limit = options.time_limit,
            .run_count = options.run_count,
            .isolate = options.isolate},
      memory_limit(options.memory_limit > 0 ? options.memory_limit : usable_memory() / 2),
      time_limit(options.time_limit > 0 ? options.time_limit : HUGE_VAL),
      planned_seconds(options.time_limit > 0 ? std::min(options.time_limit, 1e9) : 60),
      run_count(options.run_count > 0 ? std::clamp(options.run_count, 1.0, 1e15) : 100),
      isolate(options.isolate != 0) {
  if (!(options.time_limit >= 0)) fail(MRF_INVALID, "the time limit is {}; it must be positive", options.time_limit);
  if (!(options.run_count >= 0)) fail(MRF_INVALID, "the run count is {}; it must be positive", options.run_count);
}

double Budget::overrun_factor() const { return std::isinf(time_limit) ? 60 : 5; }

}  // namespace mrf::runtime
