#include "core/execution/notes.h"

#include <algorithm>

#include "core/units.h"
#include "mrf/plugin/sized.hpp"

namespace mrf::core {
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

void Notes::add(const Notes& others) {
  for (const std::string& sentence : others.warnings) warn(sentence);
  for (const auto& [name, value] : others.diagnostics) diagnose(name, value);
}

void Notes::pass_warnings_to(Context context) const {
  for (const std::string& sentence : warnings) context.warn(sentence);
}

void withdraw_approximation(std::vector<std::string>& warnings, mrf_quality quality) {
  if (quality != MRF_EXACT) return;
  std::erase_if(warnings, [](const std::string& sentence) { return sentence.starts_with(kApproximateAnswer); });
}

double Deadline::seconds_left() const {
  if (std::isinf(seconds_)) return seconds_;
  return seconds_ * static_cast<double>(rows_) -
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Deadline::throw_if_passed() const {
  if (seconds_left() > 0) return;
  const std::string each = rows_ > 1 ? " for each of " + std::to_string(rows_) + " rows" : "";
  throw Error(MRF_STOPPED,
              "the time limit of " + say_time_limit(seconds_) + each + " ran out before there was an answer; raise it");
}

template <class Change>
void CallContext::record(const Change& change) noexcept {
  const std::scoped_lock lock(mutex_);
  to_status(change, [](const char*) {});
}

CallContext::CallContext(Context parent, Notes& notes, Options options)
    : parent_(parent),
      notes_(notes),
      quiet_(options.quiet),
      deadline_(options.time_limit, options.rows),
      context_(sized<mrf_context>()) {
  context_.threads = parent.threads();
  context_.host = this;
  context_.explain = [](const mrf_context* context, const char* message) {
    of(context).record([&] { of(context).reason_ = message; });
  };
  context_.diagnose = [](const mrf_context* context, const char* name, double value) {
    of(context).record([&] { of(context).notes_.diagnose(name, value); });
  };
  context_.log = [](const mrf_context* context, mrf_log_level level, const char* message) {
    CallContext& self = of(context);
    if (level == MRF_LOG_WARNING) return self.record([&] { self.notes_.warn(message); });
    self.parent_.get()->log(self.parent_.get(), self.quiet_ ? MRF_LOG_DEBUG : level, message);
  };
  context_.progress = [](const mrf_context* context, const char* stage, double fraction) {
    if (!of(context).quiet_) of(context).parent_.progress(stage, fraction);
  };
  context_.should_stop = [](const mrf_context* context) -> int32_t {
    return of(context).parent_.should_stop() || of(context).deadline_.seconds_left() <= 0;
  };
  context_.seconds_left = [](const mrf_context* context) {
    return std::min(of(context).parent_.seconds_left(), of(context).deadline_.seconds_left());
  };
  context_.parallel_for = [](const mrf_context* context, uint64_t count, mrf_loop_body body, void* data) {
    const mrf_context* outer = of(context).parent_.get();
    outer->parallel_for(outer, count, body, data);
  };
}

void CallContext::throw_failure(mrf_status status, std::string_view plugin_name) const {
  if (status == MRF_IMPOSSIBLE) throw_impossible();
  if (status == MRF_STOPPED) deadline_.throw_if_passed();
  const std::string reason = reason_.empty() ? "it failed and gave no reason" : reason_;
  throw Error(status > MRF_OK && status < MRF_FAILED ? status : MRF_FAILED,
              plugin_name.empty() ? reason : std::string(plugin_name) + ": " + reason);
}

}  // namespace mrf::core
