#include "host/runtime/call.h"

#include "host/runtime/arguments.h"

namespace mrf::runtime {

Call::Call(const Host& host, const mrf_monitor* monitor, double time_limit, size_t rows)
    : host_(host),
      monitor_(c_options(monitor, "mrf_monitor")),
      deadline_(time_limit, rows),
      context_(sized<mrf_context>()) {
  context_.threads = host.executor().threads();
  context_.host = this;
  context_.explain = [](const mrf_context*, const char*) {};
  context_.diagnose = [](const mrf_context*, const char*, double) {};
  context_.log = [](const mrf_context* context, mrf_log_level level, const char* message) {
    of(context).host_.log(level, message);
  };
  context_.progress = [](const mrf_context* context, const char* stage, double fraction) {
    Call& call = of(context);
    if (call.monitor_.progress == nullptr) return;
    const std::scoped_lock lock(call.monitor_mutex_);
    call.monitor_.progress(call.monitor_.data, stage, fraction);
  };
  context_.should_stop = [](const mrf_context* context) -> int32_t {
    return of(context).cancelled() || of(context).deadline_.seconds_left() <= 0;
  };
  context_.seconds_left = [](const mrf_context* context) { return of(context).deadline_.seconds_left(); };
  context_.parallel_for = [](const mrf_context* context, uint64_t count, mrf_loop_body body, void* data) {
    of(context).host_.executor().parallel_for(count, body, data);
  };
}

// A thread that finds the monitor busy does not wait: another is asking the same thing.
bool Call::cancelled() {
  if (monitor_.cancelled != nullptr && !cancelled_) {
    const std::unique_lock lock(monitor_mutex_, std::try_to_lock);
    if (lock.owns_lock() && monitor_.cancelled(monitor_.data) != 0) cancelled_ = true;
  }
  return cancelled_;
}

void Call::explain_stop() const {
  if (cancelled_) fail(MRF_STOPPED, "cancelled before there was an answer");
  deadline_.throw_if_passed();
}

}  // namespace mrf::runtime
