#include "host/process/child_process.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <system_error>

#include "host/process/memory_file.h"

namespace mrf::process {
namespace {

TEST(ChildProcess, GetsItsDescriptorsInOrder) {
  MemoryFile input("input", "make");
  MemoryFile output("output", "make");
  MemoryFile extra("extra", "make");
  input.write("words", 5);
  input.rewind();
  ChildProcess child(CommandLine{{"sh", "-c", "cat; echo lost >&2; printf more >&3; exit 7"},
                                 {input.number(), output.number(), kNullDevice, extra.number()}});
  EXPECT_EQ(say_ending(child.wait()), "exited with status 7");
  EXPECT_EQ(output.contents(), "words");
  EXPECT_EQ(extra.contents(2), "mo");
  EXPECT_TRUE(child.has_ended());
  EXPECT_EQ(child.wait(), -1);
}

TEST(ChildProcess, ADetachedOneGetsNoOtherDescriptor) {
  const files::Descriptor stray(fcntl(STDERR_FILENO, F_DUPFD, 20), "stray", "make");
  for (const bool detached : {false, true}) {
    const std::string path = "/proc/self/fd/" + std::to_string(stray.number());
    ChildProcess child(CommandLine{{"test", "-e", path}, {kNullDevice, kNullDevice, kInherited}, detached});
    EXPECT_EQ(child.wait() != 0, detached);
  }
}

TEST(ChildProcess, AMissingProgramIsAnError) {
  EXPECT_THROW(ChildProcess(CommandLine{{"/no/such/program"}, {}}), std::system_error);
}

TEST(ChildProcess, AForkExitsAfterItsBodyOrIsKilled) {
  MemoryFile report("report", "make");
  EXPECT_EQ(ChildProcess([&] { report.write("done", 4); }).wait(), 0);
  EXPECT_EQ(report.contents(), "done");

  ChildProcess idle([] { pause(); });
  EXPECT_FALSE(idle.has_ended());
  const int status = idle.end();
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

}  // namespace
}  // namespace mrf::process
