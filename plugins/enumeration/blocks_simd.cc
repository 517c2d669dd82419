#include "core/simd.h"
#include "plugins/enumeration/blocks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/enumeration/blocks_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mrf::enumeration::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<double>;

double multiply(std::span<const double> values, const double* others, double* products) {
  const Tag d;
  const size_t lanes = hn::Lanes(d);
  const auto product_at = [&](size_t i) HWY_ATTR {
    const auto product = hn::Mul(hn::LoadU(d, &values[i]), hn::LoadU(d, others + i));
    hn::StoreU(product, d, products + i);
    return product;
  };
  auto sums = hn::Zero(d);
  size_t i = 0;
  for (; i + 4 * lanes <= values.size(); i += 4 * lanes) {
    const auto first = product_at(i);
    const auto second = product_at(i + lanes);
    const auto third = product_at(i + 2 * lanes);
    sums = hn::Add(sums, hn::Add(hn::Add(first, second), hn::Add(third, product_at(i + 3 * lanes))));
  }
  double sum = hn::GetLane(hn::SumOfLanes(d, sums));
  for (; i < values.size(); ++i) sum += products[i] = values[i] * others[i];
  return sum;
}

template <bool kAdds>
void accumulate(std::span<const double> values, double factor, double* sums) {
  const Tag d;
  size_t i = 0;
#pragma GCC unroll 4
  for (const size_t whole = values.size() - values.size() % hn::Lanes(d); i < whole; i += hn::Lanes(d)) {
    const auto before = kAdds ? hn::LoadU(d, sums + i) : hn::Zero(d);
    hn::StoreU(hn::MulAdd(hn::LoadU(d, &values[i]), hn::Set(d, factor), before), d, sums + i);
  }
  for (; i < values.size(); ++i) sums[i] = factor * values[i] + (kAdds ? sums[i] : 0);
}

}  // namespace mrf::enumeration::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::enumeration {

double multiply(std::span<const double> values, const double* others, double* products) {
  return MRF_SIMD(multiply)(values, others, products);
}

void accumulate(std::span<const double> values, double factor, bool adds, double* sums) {
  (adds ? MRF_SIMD(accumulate<true>) : MRF_SIMD(accumulate<false>))(values, factor, sums);
}

}  // namespace mrf::enumeration
#endif
