#include "core/log_space.h"
#include "core/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/log_space_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/exp_simd.h"

HWY_BEFORE_NAMESPACE();
namespace mrf::core::HWY_NAMESPACE {

void add(std::span<const double> logs, const double* others, double* sums) {
  const hn::ScalableTag<double> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= logs.size(); i += hn::Lanes(d)) {
    hn::StoreU(hn::Add(hn::LoadU(d, &logs[i]), hn::LoadU(d, others + i)), d, sums + i);
  }
  for (; i < logs.size(); ++i) sums[i] = logs[i] + others[i];
}

double peak(std::span<const double> logs) {
  const hn::ScalableTag<double> d;
  auto peaks = hn::Set(d, kLogZero);
  size_t i = 0;
  for (; i + 2 * hn::Lanes(d) <= logs.size(); i += 2 * hn::Lanes(d)) {
    peaks = hn::Max(peaks, hn::Max(hn::LoadU(d, &logs[i]), hn::LoadU(d, &logs[i + hn::Lanes(d)])));
  }
  for (; i + hn::Lanes(d) <= logs.size(); i += hn::Lanes(d)) peaks = hn::Max(peaks, hn::LoadU(d, &logs[i]));
  double greatest = hn::GetLane(hn::MaxOfLanes(d, peaks));
  for (; i < logs.size(); ++i) greatest = std::max(greatest, logs[i]);
  return greatest;
}

bool are_within(std::span<const double> logs, double bound) {
  const hn::ScalableTag<double> d;
  auto valid = hn::FirstN(d, hn::Lanes(d));
  size_t i = 0;
  for (; i + hn::Lanes(d) <= logs.size(); i += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, &logs[i]);
    valid = hn::And(valid, hn::Or(hn::Le(hn::Abs(x), hn::Set(d, bound)), hn::Eq(x, hn::Set(d, kLogZero))));
  }
  const auto is_valid = [&](double log) { return std::abs(log) <= bound || log == kLogZero; };
  return hn::AllTrue(d, valid) && std::ranges::all_of(logs.subspan(i), is_valid);
}

// Does the whole vectors from `i` on.
template <class D>
HWY_INLINE double exp_shifted_vectors(D d, std::span<const double> logs, double shift, double* values, size_t& i) {
  const auto least = hn::Set(d, -707.0);
  auto sums = hn::Zero(d);
  for (; i + hn::Lanes(d) <= logs.size(); i += hn::Lanes(d)) {
    const auto x = hn::Sub(hn::LoadU(d, &logs[i]), hn::Set(d, shift));
    const auto value = hn::IfThenZeroElse(hn::Lt(x, least), exp_in_range(d, hn::Max(x, least)));
    hn::StoreU(value, d, values + i);
    sums = hn::Add(sums, value);
  }
  return hn::GetLane(hn::SumOfLanes(d, sums));
}

double exp_shifted(std::span<const double> logs, double shift, double* values) {
  size_t done = 0;
  const double sum = exp_shifted_vectors(hn::ScalableTag<double>(), logs, shift, values, done);
  return sum + exp_shifted_vectors(hn::CappedTag<double, 1>(), logs, shift, values, done);
}

double sum_weighted_logs(std::span<const double> values, const double* weights) {
  const hn::ScalableTag<double> d;
  auto sums = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
    sums = hn::MulAdd(hn::LoadU(d, weights + i), hn::Log(d, hn::LoadU(d, &values[i])), sums);
  }
  double sum = hn::GetLane(hn::SumOfLanes(d, sums));
  for (; i < values.size(); ++i) sum += weights[i] * std::log(values[i]);
  return sum;
}

}  // namespace mrf::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::core {

void add(std::span<const double> logs, const double* others, double* sums) { MRF_SIMD(add)(logs, others, sums); }

bool are_within(std::span<const double> logs, double bound) { return MRF_SIMD(are_within)(logs, bound); }

double peak(std::span<const double> logs) { return MRF_SIMD(peak)(logs); }

double exp_shifted(std::span<const double> logs, double shift, double* values) {
  return MRF_SIMD(exp_shifted)(logs, shift, values);
}

double sum_weighted_logs(std::span<const double> values, const double* weights) {
  return MRF_SIMD(sum_weighted_logs)(values, weights);
}

}  // namespace mrf::core
#endif
