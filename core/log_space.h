// Arithmetic on logarithms, where zero is minus infinity.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace mrf::core {

inline constexpr double kLogZero = -std::numeric_limits<double>::infinity();

// log(exp(a) + exp(b))
inline double log_add(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == kLogZero ? a : a + std::log1p(std::exp(b - a));
}

// sums[i] = logs[i] + others[i]. `sums` may be either of them.
void add(std::span<const double> logs, const double* others, double* sums);

// The greatest of `logs`, or kLogZero if there are none.
double peak(std::span<const double> logs);

// Whether each is kLogZero, or within ±bound.
bool are_within(std::span<const double> logs, double bound);

// values[i] = exp(logs[i] - shift), for a finite shift that is not far below their peak. What would be under 1e-307
// becomes zero. `values` may be `logs`. Returns the sum of the values.
double exp_shifted(std::span<const double> logs, double shift, double* values);

// The sum of weights[i] * log(values[i]), for values that are positive and finite.
double sum_weighted_logs(std::span<const double> values, const double* weights);

}  // namespace mrf::core
