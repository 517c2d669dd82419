#include "host/runtime/call.h"

#include <algorithm>
#include <cmath>

#include "core/units.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime {
namespace {

constexpr size_t kMostNotes = 100;

}  // namespace

void Notes::warn(std::string_view sentence) {
  if (warnings.size() < kMostNotes && std::find(warnings.begin(), warnings.end(), sentence) == warnings.end()) {
    warnings.emplace_back(sentence);
  }
}

void Notes::diagnose(std::string_view name, double value) {
  const auto found =
      std::find_if(diagnostics.begin(), diagnostics.end(), [&](const auto& pair) { return pair.first == name; });
  if (found != diagnostics.end()) {
    found->second = value;
  } else if (diagnostics.size() < kMostNotes) {
    diagnostics.emplace_back(name, value);
  }
}

Call::Call(const Host& host, const mrf_monitor* monitor, double time_limit)
    : host_(host),
      monitor_(c_options(monitor, "mrf_monitor")),
      time_limit_(time_limit),
      context_(sized<mrf_context>()) {
  if (std::isfinite(time_limit)) start_ = std::chrono::steady_clock::now();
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
    return of(context).cancelled() || of(context).seconds_left() <= 0;
  };
  context_.seconds_left = [](const mrf_context* context) { return of(context).seconds_left(); };
  context_.parallel_for = [](const mrf_context* context, uint64_t count, mrf_loop_body body, void* data) {
    of(context).host_.executor().parallel_for(count, body, data);
  };
}

double Call::seconds_left() const {
  if (std::isinf(time_limit_)) return time_limit_;
  return time_limit_ - std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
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
  if (seconds_left() <= 0) {
    fail(MRF_STOPPED, "the time limit of {} ran out before there was an answer; raise it",
         core::say_seconds(time_limit_));
  }
}

template <class Change>
void NotingContext::record(const Change& change) noexcept {
  const std::scoped_lock lock(mutex_);
  to_status(change, [](const char*) {});
}

NotingContext::NotingContext(Context parent, Notes& notes)
    : parent_(parent.get()), notes_(notes), context_(sized<mrf_context>()) {
  context_.threads = parent.threads();
  context_.host = this;
  context_.explain = [](const mrf_context* context, const char* message) {
    of(context).record([&] { of(context).reason_ = message; });
  };
  context_.diagnose = [](const mrf_context* context, const char* name, double value) {
    of(context).record([&] { of(context).notes_.diagnose(name, value); });
  };
  context_.log = [](const mrf_context* context, mrf_log_level level, const char* message) {
    NotingContext& self = of(context);
    if (level == MRF_LOG_WARNING) return self.record([&] { self.notes_.warn(message); });
    self.parent_->log(self.parent_, level, message);
  };
  context_.progress = [](const mrf_context* context, const char* stage, double fraction) {
    Context(of(context).parent_).progress(stage, fraction);
  };
  context_.should_stop = [](const mrf_context* context) -> int32_t {
    return Context(of(context).parent_).should_stop();
  };
  context_.seconds_left = [](const mrf_context* context) { return Context(of(context).parent_).seconds_left(); };
  context_.parallel_for = [](const mrf_context* context, uint64_t count, mrf_loop_body body, void* data) {
    of(context).parent_->parallel_for(of(context).parent_, count, body, data);
  };
}

void NotingContext::check(mrf_status status, const char* plugin_name) const {
  if (status == MRF_OK) return;
  if (status == MRF_IMPOSSIBLE) throw_impossible();
  const mrf_status known = status > MRF_OK && status < MRF_FAILED ? status : MRF_FAILED;
  fail(known, "{}: {}", plugin_name, reason_.empty() ? "it failed and gave no reason" : reason_);
}

}  // namespace mrf::runtime
