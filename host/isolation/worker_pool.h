// The workers of one isolated backend. There are as many as there have been calls at once, so a fault costs one call.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "core/fork_safe_mutex.h"
#include "host/isolation/worker.h"
#include "host/runtime/loader/settings.h"

namespace mrf::runtime {

class WorkerPool {
  struct Member;

 public:
  // A program or a state, as one worker has it.
  struct RemoteCopy {
    double bytes = 0;  // Of the worker's copy of a problem.
    bool compiled = false;
  };

  // The sole use of one worker.
  class Lease {
   public:
    // Takes a free worker that holds `state`, or else `program`, or else any; or starts one. With `insist`, it waits
    // for a busy worker that holds the state.
    Lease(WorkerPool& pool, uint64_t program, uint64_t state, bool insist, plugin::Context context);
    Lease(const Lease&) = delete;
    ~Lease();

    // `array_bytes` is the size of the arrays that go there and back.
    proto::WorkerReply call(proto::WorkerRequest& request, double array_bytes = 0) const;

    RemoteCopy* find(uint64_t id) const;
    void add(uint64_t id, double bytes) const;
    void drop(uint64_t id) const;  // From this worker alone, as the lease ends.

   private:
    WorkerPool& pool_;
    plugin::Context context_;
    Member* member_;
  };

  WorkerPool(std::shared_ptr<const Configured> backend, uint64_t memory_limit);

  // Frees a program or a state in every worker that holds it, as soon as that worker is free.
  void discard(uint64_t id) noexcept;

  uint64_t peak_bytes() const;

 private:
  struct Member {
    explicit Member(const PluginFile& file) : worker(file) {}

    Worker worker;
    bool busy = true;
    std::unordered_map<uint64_t, RemoteCopy> holdings;
    std::vector<uint64_t> discarded;
    double held_bytes = 0;
    double most_array_bytes = 0;
  };

  Member* take(uint64_t program, uint64_t state, bool insist, plugin::Context context);
  Member* start(plugin::Context context);
  void forget_busy_members();
  static void sweep(Member& member) noexcept;

  std::shared_ptr<const Configured> backend_;
  double memory_limit_;
  std::condition_variable freed_;
  std::vector<std::unique_ptr<Member>> members_;
  // For the list, and each member's `busy`, `holdings` and `discarded`.
  mutable core::ForkSafeMutex mutex_{[this] { forget_busy_members(); }};
};

}  // namespace mrf::runtime
