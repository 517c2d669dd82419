#include <numbers>
#include <utility>

#include "core/simd.h"
#include "core/training/odds_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/training/odds_kernel_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mrf::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, kColumnStep>;
using Offsets = std::span<const uint32_t>;
constexpr Doubles d;
constexpr size_t kLanes = hn::MaxLanes(d);

// These two take kCount vectors of columns at a time, for as long as there are so many, and return where they stopped.
template <size_t kCount>
HWY_INLINE size_t multiply_lines(Offsets lines, const double* ratios, const double* start, size_t column, size_t width,
                                 double* odds) {
  for (; column + kCount * kLanes <= width; column += kCount * kLanes) {
    hn::Vec<Doubles> products[kCount];
    for (size_t k = 0; k < kCount; ++k) products[k] = hn::LoadU(d, start + column + k * kLanes);
    for (const uint32_t line : lines) {
      const double* cells = ratios + line + column;
      for (size_t k = 0; k < kCount; ++k) products[k] = hn::Mul(products[k], hn::LoadU(d, cells + k * kLanes));
    }
    for (size_t k = 0; k < kCount; ++k) hn::StoreU(products[k], d, odds + column + k * kLanes);
  }
  return column;
}

template <size_t kCount>
HWY_INLINE size_t add_to_lines(Offsets lines, const double* shares, size_t column, size_t width, double* expected) {
  for (; column + kCount * kLanes <= width; column += kCount * kLanes) {
    hn::Vec<Doubles> addends[kCount];
    for (size_t k = 0; k < kCount; ++k) addends[k] = hn::LoadU(d, shares + column + k * kLanes);
    for (const uint32_t line : lines) {
      double* cells = expected + line + column;
      for (size_t k = 0; k < kCount; ++k) {
        hn::StoreU(hn::Add(addends[k], hn::LoadU(d, cells + k * kLanes)), d, cells + k * kLanes);
      }
    }
  }
  return column;
}

// Turns odds into weighted probabilities, and returns the logs of the normalisers, summed lane by lane. To take only
// one log, it multiplies their mantissas, which are under 2, and adds their exponents.
HWY_INLINE hn::Vec<Doubles> normalise(Offsets layers, double weight, double* odds) {
  const hn::RebindToUnsigned<Doubles> bits;
  const auto one = hn::Set(d, 1.0);
  const auto mantissa_mask = hn::BitCast(d, hn::Set(bits, (uint64_t{1} << 52) - 1));
  auto mantissas = one;
  auto exponents = hn::Zero(bits);
  auto logs = hn::Zero(d);
  size_t depth = layers.size() - 1;
  for (size_t column = 0; column < layers[1]; column += kLanes) {
    while (layers[depth - 1] + column >= layers[depth]) --depth;
    auto total = one;
    for (size_t k = 0; k < depth; ++k) total = hn::Add(total, hn::LoadU(d, odds + layers[k] + column));
    const auto scale = hn::Div(hn::Set(d, weight), total);
    for (size_t k = 0; k < depth; ++k) {
      double* cells = odds + layers[k] + column;
      hn::StoreU(hn::Mul(scale, hn::LoadU(d, cells)), d, cells);
    }
    mantissas = hn::Mul(mantissas, hn::Or(one, hn::And(total, mantissa_mask)));
    exponents = hn::Add(exponents, hn::Sub(hn::ShiftRight<52>(hn::BitCast(bits, total)), hn::Set(bits, 1023)));
    if (column % 512 == 512 - kLanes) logs = hn::Add(logs, hn::Log(d, std::exchange(mantissas, one)));
  }
  const auto doublings = hn::ConvertTo(d, hn::BitCast(hn::RebindToSigned<Doubles>(), exponents));
  return hn::MulAdd(doublings, hn::Set(d, std::numbers::ln2), hn::Add(logs, hn::Log(d, mantissas)));
}

double sum_log_normalisers(const OddsRows& rows, const double* ratios, double* expected, double* scratch) {
  const size_t width = rows.layer_starts.back();
  const auto multiply = [&](Offsets lines, const double* start, double* odds) HWY_ATTR {
    size_t done = multiply_lines<9>(lines, ratios, start, 0, width, odds);
    done = multiply_lines<3>(lines, ratios, start, done, width, odds);
    multiply_lines<1>(lines, ratios, start, done, width, odds);
  };
  const auto add = [&](Offsets lines, const double* shares) HWY_ATTR {
    size_t done = add_to_lines<9>(lines, shares, 0, width, expected);
    done = add_to_lines<3>(lines, shares, done, width, expected);
    add_to_lines<1>(lines, shares, done, width, expected);
  };
  double* first = scratch;
  double* second = scratch + width;
  auto sums = hn::Zero(d);
  for (const RowPair& pair : rows.pairs) {
    const Offsets lines(rows.offsets + pair.start, pair.both + pair.first_only + pair.second_only);
    const Offsets both = lines.first(pair.both);
    const Offsets first_only = lines.subspan(pair.both, pair.first_only);
    const Offsets second_only = lines.last(pair.second_only);
    multiply(both.subspan(1), ratios + both[0], second);
    multiply(first_only, second, first);
    multiply(second_only, second, second);
    sums = hn::MulAdd(hn::Set(d, pair.first_weight), normalise(rows.layer_starts, pair.first_weight, first), sums);
    sums = hn::MulAdd(hn::Set(d, pair.second_weight), normalise(rows.layer_starts, pair.second_weight, second), sums);
    add(first_only, first);
    add(second_only, second);
    for (size_t at = 0; at < width; at += kLanes) {
      hn::StoreU(hn::Add(hn::LoadU(d, first + at), hn::LoadU(d, second + at)), d, first + at);
    }
    add(both, first);
  }
  return hn::GetLane(hn::SumOfLanes(d, sums));
}

}  // namespace mrf::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
double mrf::core::sum_log_normalisers(const OddsRows& rows, const double* ratios, double* expected, double* scratch) {
  return MRF_SIMD(sum_log_normalisers)(rows, ratios, expected, scratch);
}
#endif
