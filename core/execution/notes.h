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

// A time limit, which starts as it is made. An infinite one never reads the clock.
class Deadline {
 public:
  explicit Deadline(double seconds = HUGE_VAL) : seconds_(seconds) {
    if (std::isfinite(seconds)) start_ = std::chrono::steady_clock::now();
  }

  double seconds_left() const;
  void throw_if_passed() const;

 private:
  double seconds_;
  std::chrono::steady_clock::time_point start_;
};

// The context for one call of a plugin. It keeps the plugin's notes and its reason for failing, and passes all else on.
class NotingContext {
 public:
  struct Options {
    // For one call among thousands, whose progress is no news and whose messages go to the debugging log.
    bool quiet = false;
    double time_limit = HUGE_VAL;  // It holds as well as the parent's.
  };

  NotingContext(Context parent, Notes& notes) : NotingContext(parent, notes, Options()) {}
  NotingContext(Context parent, Notes& notes, Options options);
  NotingContext(const NotingContext&) = delete;

  const mrf_context* get() const { return &context_; }

  // Throws a status other than MRF_OK, with the reason that the plugin gave. A name, unless it is empty, goes first.
  void check(mrf_status status, std::string_view plugin_name) const {
    if (status != MRF_OK) throw_failure(status, plugin_name);
  }

 private:
  static NotingContext& of(const mrf_context* context) { return *static_cast<NotingContext*>(context->host); }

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
