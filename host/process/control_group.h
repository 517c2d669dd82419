// The limits that a container puts on this process.
#pragma once

#include <cmath>
#include <filesystem>

namespace mrf::process {

// Each is the least on the process's control group and those above it, and infinite if there is none.
struct ControlGroupLimits {
  double memory_bytes = HUGE_VAL;
  double cores = HUGE_VAL;  // The processor time that it may take in a second.
};

// From proc/self/cgroup and sys/fs/cgroup below `root`, in either version.
ControlGroupLimits read_control_group_limits(const std::filesystem::path& root);

// Those of this process, which are read once.
const ControlGroupLimits& control_group_limits();

}  // namespace mrf::process
