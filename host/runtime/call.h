// The host's side of the context that a plugin is given.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "host/runtime/loader/host.h"
#include "mrf/job.h"
#include "mrf/plugin/context.hpp"

namespace mrf::runtime {

using plugin::Context;

// What a plugin says beside its answer.
struct Notes {
  std::vector<std::string> warnings;
  std::vector<std::pair<std::string, double>> diagnostics;

  void warn(std::string_view sentence);                // Kept once.
  void diagnose(std::string_view name, double value);  // Replaces an earlier figure.
};

// Joins one job to its caller: the threads, the clock, progress, cancellation and the log. Plugins get it through a
// NotingContext.
class Call {
 public:
  // The time limit, which may be infinite, starts now. `monitor` may be null.
  Call(const Host& host, const mrf_monitor* monitor, double time_limit);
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
  double seconds_left() const;
  bool cancelled();
  void explain_stop() const;

  const Host& host_;
  mrf_monitor monitor_;
  double time_limit_;
  std::chrono::steady_clock::time_point start_;
  std::mutex monitor_mutex_;
  std::atomic<bool> cancelled_ = false;
  mrf_context context_;
};

// A context that keeps a plugin's notes and its reason for failing, and passes all else on.
class NotingContext {
 public:
  NotingContext(Context parent, Notes& notes);
  NotingContext(const NotingContext&) = delete;

  const mrf_context* get() const { return &context_; }

  // Throws a status other than MRF_OK, as "NAME: the reason that the plugin gave".
  void check(mrf_status status, const char* plugin_name) const;

 private:
  static NotingContext& of(const mrf_context* context) { return *static_cast<NotingContext*>(context->host); }

  template <class Change>
  void record(const Change& change) noexcept;

  const mrf_context* parent_;
  Notes& notes_;
  std::mutex mutex_;
  std::string reason_;
  mrf_context context_;
};

}  // namespace mrf::runtime
