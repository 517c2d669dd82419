#include "host/isolation/child_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <list>

#include "host/files/descriptor.h"

namespace mrf::runtime {

ChildProcess::ChildProcess(const std::filesystem::path& program, std::span<const int> descriptors) : parent_(getpid()) {
  // Duplicates above the numbers that they will get, so that putting one in place cannot close the next.
  const int end = kFirstDescriptor + static_cast<int>(descriptors.size());
  std::list<files::Descriptor> raised;
  for (const int descriptor : descriptors)
    raised.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, end), program, "start");

  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  const auto note = [&](int code) { error = error != 0 ? error : code; };
  int number = kFirstDescriptor;
  for (const auto& descriptor : raised) note(posix_spawn_file_actions_adddup2(&actions, descriptor.number(), number++));
  note(posix_spawn_file_actions_addclosefrom_np(&actions, end));
  note(posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
  note(posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0));

  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  char* const arguments[] = {const_cast<char*>(program.c_str()), nullptr};
  pid_t pid = 0;
  if (error == 0) error = posix_spawn(&pid, program.c_str(), &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) files::throw_system_error("start", program, error);
  pid_ = pid;
}

bool ChildProcess::is_ours() const { return pid_ != 0 && getpid() == parent_; }

int ChildProcess::end() noexcept {
  if (!is_ours()) return -1;
  const pid_t pid = pid_.exchange(0);
  int status = -1;
  // If the application has reaped it, the number may be another process's by now.
  if (waitpid(pid, &status, WNOHANG) != 0) return status;
  kill(pid, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return status;
}

uint64_t ChildProcess::memory(std::string_view key) const {
  std::ifstream facts(fmt::format("/proc/{}/status", pid_.load()));
  for (std::string line; std::getline(facts, line);) {
    if (line.starts_with(key)) return 1024 * std::strtoull(line.c_str() + key.size(), nullptr, 10);
  }
  return 0;
}

std::string say_ending(int status) {
  if (status == -1) return "ended";
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) return "was killed, perhaps because the machine ran out of memory";
  const char* signal = sigdescr_np(WTERMSIG(status));
  return fmt::format("crashed ({})", signal != nullptr ? signal : "an unknown signal");
}

}  // namespace mrf::runtime
