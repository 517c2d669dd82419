#include "host/conformance/recording_context.h"

#include <cmath>

#include "mrf/plugin/sized.hpp"

namespace mrf::conformance {

RecordingContext::RecordingContext(uint32_t threads) : executor_(threads), context_(sized<mrf_context>()) {
  context_.threads = threads;
  context_.host = this;
  context_.explain = [](const mrf_context* context, const char* message) {
    const std::scoped_lock lock(self(context).mutex_);
    self(context).reason_ = message;
  };
  context_.log = [](const mrf_context* context, mrf_log_level level, const char* message) {
    const std::scoped_lock lock(self(context).mutex_);
    if (level == MRF_LOG_WARNING) self(context).warnings.emplace_back(message);
  };
  context_.diagnose = [](const mrf_context* context, const char* name, double value) {
    const std::scoped_lock lock(self(context).mutex_);
    self(context).diagnostics[name] = value;
  };
  context_.progress = [](const mrf_context*, const char*, double) {};
  context_.should_stop = [](const mrf_context* context) -> int32_t {
    RecordingContext& own = self(context);
    return own.cancelled || --own.polls_left < 0 || std::chrono::steady_clock::now() >= own.cancelled_from ? 1 : 0;
  };
  context_.seconds_left = [](const mrf_context*) { return HUGE_VAL; };
  context_.parallel_for = [](const mrf_context* context, uint64_t count, mrf_loop_body body, void* data) {
    self(context).executor_.parallel_for(count, body, data);
  };
}

void RecordingContext::check(mrf_status status) const {
  if (status != MRF_OK) throw Error(status, reason_);
}

}  // namespace mrf::conformance
