// A process of our own. It changes nothing in the application: no signal handler, and no wait for another's child.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace mrf::runtime {

class ChildProcess {
 public:
  static constexpr int kFirstDescriptor = 3;

  // It gets these descriptors, numbered from kFirstDescriptor, and standard error, and no others. It has a session of
  // its own, so Ctrl-C reaches it only by way of the application.
  ChildProcess(const std::filesystem::path& program, std::span<const int> descriptors);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess() { end(); }

  // False once it has been ended, and in a fork of the process that started it.
  bool is_ours() const;

  // Kills it, unless it has ended by itself. Returns its wait status; or -1 if the application took that first.
  int end() noexcept;

  // Any thread may ask for these.
  uint64_t resident_bytes() const { return memory("VmRSS:"); }
  uint64_t peak_bytes() const { return memory("VmHWM:"); }

 private:
  uint64_t memory(std::string_view key) const;

  pid_t parent_;
  std::atomic<pid_t> pid_ = 0;
};

// "crashed (Segmentation fault)", for a wait status.
std::string say_ending(int status);

}  // namespace mrf::runtime
