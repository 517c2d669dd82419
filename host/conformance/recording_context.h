// A context that keeps what a plugin tells it.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "core/executor.h"
#include "mrf/plugin/context.hpp"

namespace mrf::conformance {

class RecordingContext {
 public:
  explicit RecordingContext(uint32_t threads = 1);

  const mrf_context* get() const { return &context_; }
  plugin::Context view() const { return plugin::Context(&context_); }

  // Throws the status, unless it is MRF_OK, with the reason that was given.
  void check(mrf_status status) const;

  std::vector<std::string> warnings;
  std::map<std::string, double> diagnostics;
  std::atomic<bool> cancelled = false;
  std::chrono::steady_clock::time_point cancelled_from = std::chrono::steady_clock::time_point::max();
  std::atomic<int64_t> polls_left = INT64_MAX;  // Until it is cancelled.

 private:
  static RecordingContext& self(const mrf_context* context) { return *static_cast<RecordingContext*>(context->host); }

  core::Executor executor_;
  mrf_context context_;
  std::mutex mutex_;
  std::string reason_;
};

}  // namespace mrf::conformance
