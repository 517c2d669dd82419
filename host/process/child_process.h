// A process of our own. It changes nothing in the application: no signal handler, and no wait for another's child.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mrf::process {

inline constexpr int kNullDevice = -1;
inline constexpr int kInherited = -2;

struct CommandLine {
  // The first is the program. Without a slash, it is looked for on the PATH.
  std::vector<std::string> arguments;

  // What the child has as 0, 1, 2 and so on: each is a descriptor of ours, kNullDevice or kInherited.
  std::vector<int> descriptors;

  // It then gets no other descriptor, default signals, and a session of its own, so that Ctrl-C reaches it only by way
  // of the application.
  bool detached = false;
};

// The constructors throw std::system_error, which the caller puts in its own words.
class ChildProcess {
 public:
  explicit ChildProcess(const CommandLine& command);

  // Runs `body` in a fork, which then exits. The caller must have no other threads.
  explicit ChildProcess(const std::function<void()>& body);

  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess() { end(); }

  // False once it has been ended, and in a fork of the process that started it.
  bool is_ours() const;

  // Whether `wait` would return at once.
  bool has_ended() const;

  // Each returns its wait status; or -1 if the application took that first. `end` kills it if it is still running.
  int wait() noexcept;
  int end() noexcept;

  // Any thread may ask for these.
  uint64_t resident_bytes() const { return memory("VmRSS:"); }
  uint64_t peak_bytes() const { return memory("VmHWM:"); }

 private:
  uint64_t memory(std::string_view key) const;

  pid_t parent_ = getpid();
  std::atomic<pid_t> pid_ = 0;
};

// "crashed (Segmentation fault)", for a wait status.
std::string say_ending(int status);

}  // namespace mrf::process
