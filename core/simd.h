// Vector code, chosen at run time. Highway compiles a file named *_simd.cc once for the baseline and once for AVX2:
//
//   #include "core/simd.h"
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "core/sum_simd.cc"
//   #include <hwy/foreach_target.h>
//   // Then:
//   #include <hwy/highway.h>
//
//   HWY_BEFORE_NAMESPACE();
//   namespace mrf::core::HWY_NAMESPACE { double sum(std::span<const double> values) { ... } }
//   HWY_AFTER_NAMESPACE();
//
//   #if HWY_ONCE
//   double mrf::core::sum(std::span<const double> values) { return MRF_SIMD(sum)(values); }
//   #endif
//
// The baseline may have a single lane.
#pragma once

#include <cstdlib>
#include <string_view>

#define HWY_IS_DEBUG_BUILD 0  // Its assertions need Highway's library, and only the headers are used.
#define HWY_BROKEN_EMU128 1   // Its emulated vectors give a finite maximum of lanes that are all -inf.

#ifdef __x86_64__
// Whatever targets Highway has or gains, it compiles only these.
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#define MRF_SIMD(function) (::mrf::core::use_avx2() ? N_AVX2::function : HWY_STATIC_DISPATCH(function))
#else
#define HWY_COMPILE_ONLY_STATIC
#define MRF_SIMD(function) HWY_STATIC_DISPATCH(function)
#endif

namespace mrf::core {

// Of doubles: a multiple of the lanes of every instruction set in use.
inline constexpr size_t kVectorLanes = 4;

#ifdef __x86_64__
// MRF_SIMD=baseline in the environment turns it off, which is how the tests reach the baseline code.
inline bool use_avx2() {
  static const bool chosen = [] {
    const char* wish = std::getenv("MRF_SIMD");
    return (wish == nullptr || std::string_view(wish) != "baseline") && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  }();
  return chosen;
}
#endif

}  // namespace mrf::core
