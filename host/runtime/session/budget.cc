#include "host/runtime/session/budget.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

// The least limit on the process's control group and those above it. A file without a number sets none.
uint64_t control_group_memory() {
  uint64_t least = UINT64_MAX;
  const auto read = [&](const std::filesystem::path& file) {
    if (uint64_t limit = 0; std::ifstream(file) >> limit) least = std::min(least, limit);
  };
  read("/sys/fs/cgroup/memory/memory.limit_in_bytes");
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup";
    for (const auto& step : std::filesystem::path(line.substr(3)))
      read((folder /= step.relative_path()) / "memory.max");
  }
  return least;
}

uint64_t usable_memory() {
  static const uint64_t machine =
      std::min<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), control_group_memory());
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
