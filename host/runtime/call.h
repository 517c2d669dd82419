// The host's side of the context that a plugin is given.
#pragma once

#include <atomic>
#include <mutex>

#include "core/execution/notes.h"
#include "host/runtime/loader/host.h"
#include "mrf/job.h"

namespace mrf::runtime {

using core::CallContext;
using core::Notes;
using plugin::Context;

// Joins one job to its caller: the threads, the clock, progress, cancellation and the log. Plugins get it through a
// CallContext.
class Call {
 public:
  // The time limit, which is for each row and may be infinite, starts now. `monitor` may be null.
  Call(const Host& host, const mrf_monitor* monitor, double time_limit, size_t rows = 1);
  Call(const Call&) = delete;

  Context context() const { return Context(&context_); }

  // Runs `body`, and says why if it ends as MRF_STOPPED.
  template <class Body>
  auto run(const Body& body) const {
    try {
      return body();
    } catch (const Error& error) {
      if (error.status() == MRF_STOPPED) explain_stop();
      throw;
    }
  }

 private:
  static Call& of(const mrf_context* context) { return *static_cast<Call*>(context->host); }
  bool cancelled();
  void explain_stop() const;

  const Host& host_;
  mrf_monitor monitor_;
  core::Deadline deadline_;
  std::mutex monitor_mutex_;
  std::atomic<bool> cancelled_ = false;
  mrf_context context_;
};

}  // namespace mrf::runtime
