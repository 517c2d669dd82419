// The host's end of one worker process, which holds one plugin and serves one call at a time.
#pragma once

#include <chrono>
#include <cmath>
#include <span>

#include "host/isolation/channel.h"
#include "host/process/child_process.h"
#include "host/runtime/loader/plugin_file.h"
#include "mrf/job.h"
#include "mrf/plugin/context.hpp"

namespace mrf::proto {
class WorkerRequest;
class WorkerReply;
}  // namespace mrf::proto

namespace mrf::runtime {

// The descriptors that a worker starts with.
constexpr int kWorkerSocket = 3;  // The first after the standard streams.
constexpr int kWorkerPluginCopy = kWorkerSocket + 1;

class Worker {
 public:
  // What a worker may take beyond what it had once its plugin was loaded.
  struct MemoryLimit {
    double for_plugin = HUGE_VAL;
    double for_messages = 0;
  };

  // Starts the process. `load` comes next, with the same file.
  explicit Worker(const PluginFile& file) : Worker(file, SocketPair()) {}
  proto::WorkerReply load(const PluginFile& file, std::span<const mrf_setting> settings, plugin::Context context);

  // Passes on the worker's log, progress and notes to the context, and throws its failure. It ends a worker that takes
  // too much memory, or that goes on for a second after the context has said to stop.
  proto::WorkerReply call(proto::WorkerRequest& request, plugin::Context context, MemoryLimit limit);

  // For a request with no reply.
  void tell(const proto::WorkerRequest& request);

  bool has_ended() const { return !process_.is_ours(); }

  // Between calls. It also notices a death that no call has seen.
  bool is_alive() { return !has_ended() && channel_.exchange(0); }

  // The most that it has taken since its plugin was loaded. [any thread]
  uint64_t peak_bytes() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct SocketPair {
    SocketPair();
    int ours;
    int theirs;
  };

  Worker(const PluginFile& file, SocketPair sockets);
  void await(proto::WorkerReply& reply, plugin::Context context, MemoryLimit limit);
  void check_memory(MemoryLimit limit);

  Channel channel_;
  process::ChildProcess process_;
  uint64_t loaded_bytes_ = 0;
  Clock::time_point next_memory_check_;
};

}  // namespace mrf::runtime
