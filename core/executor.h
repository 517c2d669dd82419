// The threads behind a context's parallel loop.
#pragma once

#include <cstdint>
#include <memory>

#include "mrf/plugin/context.h"

namespace mrf::core {

// Those that the process may run on.
uint32_t usable_cores();

// Only a host has one. Any number of callers may share it, and together they use at most `threads` threads in loops.
class Executor {
 public:
  // Zero asks for as many as the process may use.
  explicit Executor(uint32_t threads);

  uint32_t threads() const { return threads_; }

  // As mrf_context::parallel_for.
  void parallel_for(uint64_t count, mrf_loop_body body, void* data) const;

 private:
  struct Arena;
  uint32_t threads_;
  std::shared_ptr<Arena> arena_;
};

}  // namespace mrf::core
