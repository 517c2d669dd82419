// What any piece of work takes. job.h has the details of each field.
#pragma once

#include <array>
#include <charconv>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "mrf/job.h"
#include "mrf/library.hpp"

namespace mrf {

struct Setting {
  Setting(std::string name, std::string text) : key(std::move(name)), value(std::move(text)) {}

  template <class Number>
  requires std::is_arithmetic_v<Number> Setting(std::string name, Number number) : key(std::move(name)) {
    std::array<char, 32> digits{};
    value.assign(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), +number).ptr);
  }

  std::string key;
  std::string value;
};

struct BackendOptions {
  std::string name = "auto";
  std::vector<Setting> settings = {};
  uint64_t memory_limit = 0;
  double time_limit = 0;
  double run_count = 0;
  bool isolate = false;
};

// An exception from `progress` is dropped, and one from `cancelled` cancels.
struct Monitor {
  std::function<void(std::string_view stage, double fraction)> progress = nullptr;
  std::function<bool()> cancelled = nullptr;
};

inline namespace detail {

// Unlike a std::string parameter, it does not compete with a struct for a list in braces.
template <class T>
concept Text = std::is_convertible_v<T, std::string>;

// BackendOptions as the C API takes them. It points into them.
class CBackendOptions {
 public:
  explicit CBackendOptions(const BackendOptions& options) {
    for (const Setting& setting : options.settings) settings_.push_back({setting.key.c_str(), setting.value.c_str()});
    options_.name = options.name.c_str();
    options_.settings = settings_.data();
    options_.setting_count = settings_.size();
    options_.memory_limit = options.memory_limit;
    options_.time_limit = options.time_limit;
    options_.run_count = options.run_count;
    options_.isolate = options.isolate ? 1 : 0;
  }
  CBackendOptions(const CBackendOptions&) = delete;

  const mrf_backend_options* get() const { return &options_; }

 private:
  std::vector<mrf_setting> settings_;
  mrf_backend_options options_ = sized<mrf_backend_options>();
};

// A Monitor as the C API takes it. It points to that.
inline mrf_monitor c_monitor(const Monitor& given) {
  auto monitor = sized<mrf_monitor>();
  monitor.data = const_cast<Monitor*>(&given);
  if (given.progress) {
    monitor.progress = [](void* self, const char* stage, double fraction) {
      guard([&] { static_cast<Monitor*>(self)->progress(stage, fraction); });
    };
  }
  if (given.cancelled) {
    monitor.cancelled = [](void* self) -> int32_t {
      bool stop = true;
      guard([&] { stop = static_cast<Monitor*>(self)->cancelled(); });
      return stop ? 1 : 0;
    };
  }
  return monitor;
}

}  // namespace detail
}  // namespace mrf
