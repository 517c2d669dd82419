// A plugin's inference interface, served by worker processes.
#pragma once

#include <atomic>
#include <memory>

#include "host/isolation/worker_pool.h"
#include "host/runtime/isolation.h"

namespace mrf::runtime {

// Its programs and states are only recipes. Whichever worker takes a call is first given what it lacks of them, and
// that is also how the call after a crash comes to work.
class IsolatedBackend : public IsolatedInference {
 public:
  IsolatedBackend(std::shared_ptr<const Configured> backend, uint64_t memory_limit);

  uint64_t worker_bytes() const override { return pool_.peak_bytes(); }

 private:
  class RemoteProgram;
  class RemoteState;

  mutable WorkerPool pool_;
  mutable std::atomic<uint64_t> last_id_ = 0;
};

}  // namespace mrf::runtime
