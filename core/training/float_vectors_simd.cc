#include "core/simd.h"
#include "core/training/float_vectors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/training/float_vectors_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mrf::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE auto widened(const float* values) {
  const hn::ScalableTag<double> d;
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, decltype(d)>(), values));
}

double dot_floats(std::span<const double> vector, const float* other) {
  const hn::ScalableTag<double> d;
  const size_t lanes = hn::Lanes(d);
  // Several, so that none waits for its last addition.
  hn::Vec<decltype(d)> sums[] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  size_t i = 0;
  while (i + std::size(sums) * lanes <= vector.size()) {
    for (auto& sum : sums) {
      sum = hn::MulAdd(hn::LoadU(d, &vector[i]), widened(other + i), sum);
      i += lanes;
    }
  }
  double dot = hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]))));
  for (; i < vector.size(); ++i) dot += vector[i] * other[i];
  return dot;
}

void add_floats(std::span<double> vector, double factor, const float* addend) {
  const hn::ScalableTag<double> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= vector.size(); i += hn::Lanes(d)) {
    hn::StoreU(hn::MulAdd(hn::Set(d, factor), widened(addend + i), hn::LoadU(d, &vector[i])), d, &vector[i]);
  }
  for (; i < vector.size(); ++i) vector[i] += factor * addend[i];
}

}  // namespace mrf::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::core {

double dot_floats(std::span<const double> vector, const float* other) { return MRF_SIMD(dot_floats)(vector, other); }

void add_floats(std::span<double> vector, double factor, const float* addend) {
  MRF_SIMD(add_floats)(vector, factor, addend);
}

}  // namespace mrf::core
#endif
