// Arithmetic on the entries of messages, which are either scaled values or logs.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "core/log_space.h"

namespace mrf::belief_propagation {

template <bool kLogs>
struct MessageArithmetic {
  static constexpr double kZero = kLogs ? core::kLogZero : 0;
  static constexpr double kOne = kLogs ? 0 : 1;
  static constexpr double kLeastDivisor = std::numeric_limits<double>::min();
  static constexpr double kFloor = kLogs ? -1e11 : 1e-30;  // Round a loop, a message can shrink without end.

  static double log_of(double entry) { return kLogs ? entry : std::log(entry); }
  static double value_of(double entry) { return kLogs ? std::exp(entry) : entry; }
  static double times(double a, double b) { return kLogs ? a + b : a * b; }
  static double inverse(double entry) { return kLogs ? -entry : 1 / entry; }
  static bool has_inverse(double entry) { return entry > (kLogs ? kZero : kLeastDivisor); }

  // Only logs are ever raised to a power other than 1.
  static double raised(double entry, double power) { return kLogs ? power * entry : entry; }

  // Where the divisor is zero the dividend is too, and the state is ruled out for good.
  static double divided(double dividend, double divisor) {
    if constexpr (kLogs) return dividend == kZero ? kZero : dividend - divisor;
    return dividend / std::max(divisor, kLeastDivisor);
  }

  // Leaves values in proportion to the entries, and returns their sum.
  static double to_values(std::span<double> entries) {
    if constexpr (!kLogs) return std::reduce(entries.begin(), entries.end());
    const double peak = core::peak(entries);
    return peak == kZero ? 0 : core::exp_shifted(entries, peak, entries.data());
  }
};

}  // namespace mrf::belief_propagation
