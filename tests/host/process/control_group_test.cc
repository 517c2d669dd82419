#include "host/process/control_group.h"

#include <gtest/gtest.h>

#include "tests/support/scratch_folder.h"

namespace mrf::process {
namespace {

ControlGroupLimits limits_in(std::initializer_list<std::pair<const char*, const char*>> files) {
  const test::ScratchFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    root.write(name, text);
  }
  return read_control_group_limits(root.path());
}

TEST(ControlGroup, TheLeastLimitAboveTheProcessCounts) {
  const ControlGroupLimits limits = limits_in({{"proc/self/cgroup", "0::/pod/job\n"},
                                               {"sys/fs/cgroup/pod/cpu.max", "150000 100000\n"},
                                               {"sys/fs/cgroup/pod/memory.max", "max\n"},
                                               {"sys/fs/cgroup/pod/job/cpu.max", "max 100000\n"},
                                               {"sys/fs/cgroup/pod/job/memory.max", "4096\n"}});
  EXPECT_EQ(limits.cores, 1.5);
  EXPECT_EQ(limits.memory_bytes, 4096);
}

TEST(ControlGroup, ReadsVersionOneWhereAContainerSeesOnlyItsOwnGroup) {
  const ControlGroupLimits limits = limits_in({{"proc/self/cgroup", "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n"},
                                               {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                                               {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                               {"sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n"}});
  EXPECT_EQ(limits.cores, 0.5);
  EXPECT_EQ(limits.memory_bytes, 8192);
}

TEST(ControlGroup, NoQuotaIsNoLimit) {
  EXPECT_EQ(limits_in({}).cores, HUGE_VAL);
  EXPECT_EQ(limits_in({{"proc/self/cgroup", "4:cpu:/\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}})
                .cores,
            HUGE_VAL);
}

}  // namespace
}  // namespace mrf::process
