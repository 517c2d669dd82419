#include "host/cli/drawing/graphviz.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "host/files/descriptor.h"
#include "mrf/plugin/error.hpp"

namespace mrf::cli {
namespace {

// Files in memory stand in for pipes, so neither side ever waits for the other.
files::Descriptor memory_file() { return {::memfd_create("graphviz", MFD_CLOEXEC), "the files of Graphviz", "make"}; }

std::string whole_contents(files::Descriptor& file) {
  std::string bytes(::lseek(file.number(), 0, SEEK_END), '\0');
  ::lseek(file.number(), 0, SEEK_SET);
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

pid_t start_dot(const std::string& format, const std::array<int, 3>& standard_files) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < 3; ++number) {
    ::posix_spawn_file_actions_adddup2(&actions, standard_files[number], number);
  }
  std::string program = "dot";
  std::string option = "-T" + format;
  const std::array<char*, 3> arguments = {program.data(), option.data(), nullptr};
  pid_t child = 0;
  const int failure = ::posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure == ENOENT) {
    throw Error(MRF_FAILED, "a picture needs Graphviz, and its `dot` is not on the PATH; install it, or write a .dot");
  }
  if (failure != 0) files::throw_system_error("run", "Graphviz", failure);
  return child;
}

// Returns the wait status.
int wait_for(pid_t child, const std::function<void()>& poll) {
  int status = 0;
  try {
    for (; ::waitpid(child, &status, WNOHANG) == 0; poll()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  } catch (...) {
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
    throw;
  }
  return status;
}

}  // namespace

std::string render_with_graphviz(std::string_view dot, const std::string& format, const std::function<void()>& poll) {
  files::Descriptor source = memory_file();
  files::Descriptor picture = memory_file();
  files::Descriptor messages = memory_file();
  source.write(dot.data(), static_cast<std::streamsize>(dot.size()));
  ::lseek(source.number(), 0, SEEK_SET);
  const int status = wait_for(start_dot(format, {source.number(), picture.number(), messages.number()}), poll);
  if (status == 0) return whole_contents(picture);
  poll();  // Ctrl-C reaches both processes.
  const std::string said = whole_contents(messages);
  throw Error(MRF_FAILED, fmt::format("Graphviz failed: {}", WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status))
                                                                                 : said.substr(0, said.find('\n'))));
}

}  // namespace mrf::cli
