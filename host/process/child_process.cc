#include "host/process/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <list>
#include <system_error>

#include "host/files/descriptor.h"

namespace mrf::process {
namespace {

void detach(posix_spawnattr_t& attributes) {
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
}

// An exception must not unwind into the parent's code.
[[noreturn]] void run_and_exit(const std::function<void()>& body) noexcept {
  body();
  _exit(0);
}

}  // namespace

ChildProcess::ChildProcess(const CommandLine& command) {
  std::vector<char*> arguments(command.arguments.size() + 1);
  for (size_t i = 0; i < command.arguments.size(); ++i) arguments[i] = const_cast<char*>(command.arguments[i].c_str());

  // Duplicates above the numbers that they will get, so that putting one in place cannot close the next.
  const int end = static_cast<int>(command.descriptors.size());
  std::vector<int> sources = command.descriptors;
  std::list<files::Descriptor> raised;
  for (int& source : sources) {
    if (source >= 0) source = raised.emplace_back(fcntl(source, F_DUPFD_CLOEXEC, end), arguments[0], "start").number();
  }

  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  const auto note = [&](int code) { error = error != 0 ? error : code; };
  for (int number = 0; number < end; ++number) {
    const int source = sources[number];
    if (source >= 0) note(posix_spawn_file_actions_adddup2(&actions, source, number));
    if (source == kNullDevice) note(posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0));
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (command.detached) {
    note(posix_spawn_file_actions_addclosefrom_np(&actions, end));
    detach(attributes);
  }

  pid_t pid = 0;
  if (error == 0) error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category());
  pid_ = pid;
}

ChildProcess::ChildProcess(const std::function<void()>& body) {
  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category());
  if (pid == 0) run_and_exit(body);
  pid_ = pid;
}

bool ChildProcess::is_ours() const { return pid_ != 0 && getpid() == parent_; }

bool ChildProcess::has_ended() const {
  siginfo_t ending{};
  return !is_ours() || waitid(P_PID, pid_, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0;
}

int ChildProcess::wait() noexcept {
  if (!is_ours()) return -1;
  const pid_t pid = pid_.exchange(0);
  int status = -1;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return status;
}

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

}  // namespace mrf::process
