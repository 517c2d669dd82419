// What a plugin says beside its answer, and the context that hears it.
#pragma once

#include <chrono>
#include <cmath>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mrf/plugin/context.hpp"
#include "mrf/plugin/query.h"

namespace mrf::core {

using plugin::Context;

struct Notes {
  std::vector<std::string> warnings;
  std::vector<std::pair<std::string, double>> diagnostics;

  void warn(std::string_view sentence);                // Kept once.
  void diagnose(std::string_view name, double value);  // Replaces an earlier figure.
  void add(const Notes& others);
  void pass_warnings_to(Context context) const;
};

// How the host's warning begins when `auto` takes a backend that is not exact. That may yet prove its answer right, and
// the warning is then withdrawn.
inline constexpr std::string_view kApproximateAnswer = "The answer is approximate";
void withdraw_approximation(std::vector<std::string>& warnings, mrf_quality quality);

// A time limit, which starts as it is made. An infinite one never reads the clock.
class Deadline {
 public:
  // It allows so many seconds for each row.
  explicit Deadline(double seconds = HUGE_VAL, size_t rows = 1) : seconds_(seconds), rows_(rows) {
    if (std::isfinite(seconds)) start_ = std::chrono::steady_clock::now();
  }

  double seconds_left() const;
  void throw_if_passed() const;

 private:
  double seconds_;
  size_t rows_;
  std::chrono::steady_clock::time_point start_;
};

// The context for one call of a plugin. It keeps the plugin's notes and its reason for failing, and passes all else on.
class CallContext {
 public:
  struct Options {
    // For one call among thousands, whose progress is no news and whose messages go to the debugging log.
    bool quiet = false;
    double time_limit = HUGE_VAL;  // For each row. It holds as well as the parent's.
    size_t rows = 1;
  };

  CallContext(Context parent, Notes& notes) : CallContext(parent, notes, Options()) {}
  CallContext(Context parent, Notes& notes, Options options);
  CallContext(const CallContext&) = delete;

  const mrf_context* get() const { return &context_; }

  // Throws a status other than MRF_OK, with the reason that the plugin gave. A name, unless it is empty, goes first.
  void check(mrf_status status, const char* plugin_name) const {
    if (status != MRF_OK) throw_failure(status, plugin_name);
  }

 private:
  static CallContext& of(const mrf_context* context) { return *static_cast<CallContext*>(context->host); }

  [[noreturn]] void throw_failure(mrf_status status, std::string_view plugin_name) const;

  template <class Change>
  void record(const Change& change) noexcept;

  Context parent_;
  Notes& notes_;
  bool quiet_;
  Deadline deadline_;
  std::mutex mutex_;
  std::string reason_;
  mrf_context context_;
};

}  // namespace mrf::core
