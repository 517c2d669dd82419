// The weights that a factor may have on a table.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "core/log_space.h"
#include "host/runtime/messages.h"
#include "mrf/model.h"

namespace mrf::runtime {

class WeightRange {
 public:
  explicit WeightRange(std::span<const double> log_values) {
    for (const double log_value : log_values) {
      has_zero_ |= log_value == core::kLogZero;
      if (log_value != core::kLogZero) greatest_ = std::max(greatest_, std::abs(log_value));
    }
  }

  bool allows(double weight) const {
    return std::abs(weight) * greatest_ <= double{MRF_MAX_LOG_VALUE} && (weight > 0 || !has_zero_);
  }

  // Some would take a weight of 0 to lift a zero, and others to keep it.
  void check(double weight) const {
    if (allows(weight)) return;
    fail(MRF_INVALID, "the weight is {}; {}", weight,
         has_zero_ && weight <= 0 ? "on a table with -inf it must be positive, so leave the factor out instead"
                                  : "it and its products with the log-values must be within ±1e9");
  }

 private:
  double greatest_ = 1;
  bool has_zero_ = false;
};

}  // namespace mrf::runtime
