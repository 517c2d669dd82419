#include "host/process/control_group.h"

#include <algorithm>
#include <fstream>
#include <string>

namespace mrf::process {
namespace {

// A file that is absent, or says "max" or -1, sets no limit.
void lower_to(std::istream&& amount, double unit, double& limit) {
  if (double value = 0; amount >> value && value > 0 && unit > 0) limit = std::min(limit, value / unit);
}

double number_in(const std::filesystem::path& file, int words_before = 0) {
  std::ifstream text(file);
  for (std::string word; words_before > 0; --words_before) text >> word;
  double value = 0;
  text >> value;
  return value;
}

void read_group(const std::filesystem::path& folder, ControlGroupLimits& limits) {
  lower_to(std::ifstream(folder / "memory.max"), 1, limits.memory_bytes);
  lower_to(std::ifstream(folder / "memory.limit_in_bytes"), 1, limits.memory_bytes);
  lower_to(std::ifstream(folder / "cpu.max"), number_in(folder / "cpu.max", 1), limits.cores);
  lower_to(std::ifstream(folder / "cpu.cfs_quota_us"), number_in(folder / "cpu.cfs_period_us"), limits.cores);
}

}  // namespace

// A line is NUMBER:CONTROLLERS:PATH. Version 2 names no controllers, and has one folder for all.
ControlGroupLimits read_control_group_limits(const std::filesystem::path& root) {
  ControlGroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    const std::string listed = ',' + controllers + ',';
    if (listed != ",," && listed.find(",cpu,") == listed.npos && listed.find(",memory,") == listed.npos) continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const auto& step : std::filesystem::path(path)) read_group(folder /= step.relative_path(), limits);
  }
  return limits;
}

const ControlGroupLimits& control_group_limits() {
  static const ControlGroupLimits limits = read_control_group_limits("/");
  return limits;
}

}  // namespace mrf::process
