// Memory that a plugin is given, with guard bands that show whether it wrote outside.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "host/conformance/question.h"
#include "host/conformance/violation.h"

namespace mrf::conformance {

template <class T>
class GuardedArray {
 public:
  // One that is not wanted is a null pointer.
  GuardedArray(const char* name, size_t count, bool wanted = true)
      : name_(name), values_(wanted ? count + 2 * kMargin : 0, T{kUnwritten}) {}

  T* data() { return values_.empty() ? nullptr : &values_[kMargin]; }

  std::vector<T> contents() const {
    if (values_.empty()) return {};
    const auto intact = [](auto margin) { return std::count(margin, margin + kMargin, T{kUnwritten}) == kMargin; };
    require(intact(values_.begin()), "it wrote before the start of `{}`", name_);
    require(intact(values_.end() - kMargin), "it wrote past the end of `{}`", name_);
    return {values_.begin() + kMargin, values_.end() - kMargin};
  }

 private:
  static constexpr ptrdiff_t kMargin = 64;

  const char* name_;
  std::vector<T> values_;
};

// A struct that starts with its size. A longer one counts the margin as fields of its own, which are zero.
template <class Struct>
class GuardedStruct {
 public:
  GuardedStruct(const char* name, bool longer) : name_(name), longer_(longer) {
    value_.size = size();
    margin_.fill(filler());
  }

  Struct* get() { return &value_; }
  Struct* operator->() { return &value_; }

  Struct contents() const {
    require(value_.size == size(), "it changed the `size` of the {} from {} to {}", name_, size(), value_.size);
    require(std::count(margin_.begin(), margin_.end(), filler()) == std::ssize(margin_),
            "it wrote past the fields of the {}", name_);
    return value_;
  }

 private:
  uint32_t size() const { return sizeof(Struct) + (longer_ ? sizeof(margin_) : 0); }
  uint8_t filler() const { return longer_ ? 0 : 0x5A; }

  Struct value_{};
  std::array<uint8_t, 64> margin_{};
  const char* name_;
  bool longer_;
};

}  // namespace mrf::conformance
