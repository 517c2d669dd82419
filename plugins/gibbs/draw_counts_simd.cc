#include <bit>

#include "core/simd.h"
#include "plugins/gibbs/draw_counts.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/gibbs/draw_counts_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mrf::gibbs::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A bit for each lane. Without AVX2 every pack has one chain.
HWY_INLINE uint64_t lanes_in_state(const uint8_t* slot, [[maybe_unused]] uint32_t width, uint8_t state) {
#if HWY_TARGET == HWY_AVX2
  if (width > 1) {
    constexpr hn::Full128<uint8_t> kLanesOfSlot;
    uint64_t bits = 0;
    hn::StoreMaskBits(kLanesOfSlot, hn::Load(kLanesOfSlot, slot) == hn::Set(kLanesOfSlot, state),
                      reinterpret_cast<uint8_t*>(&bits));
    return bits;
  }
#endif
  return *slot == state ? 1 : 0;
}

void record_indicators(const Graph& graph, const LanePlan& plan, Pack& pack) {
  const uint32_t width = plan.width;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    const uint8_t* const slot = &pack.states[size_t{plan.slot_of[variable]} * width];
    for (uint8_t state = 0; uint64_t & draws : graph.states_of(variable, pack.indicators.data())) {
      draws = draws << width | lanes_in_state(slot, width, state++);
    }
  }
  pack.uncounted = pack.uncounted << width | pack.used_lanes();
}

// Splits `draws` by the state of each variable in turn. `entry` stands for the variables that came before.
void split_draws(const Graph& graph, const Pack& pack, Scope scope, uint64_t draws, size_t entry, double* table) {
  while (!scope.empty() && graph.cardinalities[scope[0]] == 1) scope = scope.subspan(1);
  if (scope.empty()) {
    table[entry] += std::popcount(draws);
    return;
  }
  const std::span<const uint64_t> first = graph.states_of(scope[0], pack.indicators.data());
  for (size_t state = 0; state < first.size(); ++state) {
    const uint64_t these = draws & first[state];
    if (these != 0) split_draws(graph, pack, scope.subspan(1), these, entry * first.size() + state, table);
  }
}

HWY_INLINE void count_draws(const Graph& graph, const Pack& pack, Scope scope, double* table) {
  constexpr size_t kLargestScannedPair = 256;
  if (scope.size() != 2 || graph.table_size(scope) > kLargestScannedPair) {
    return split_draws(graph, pack, scope, pack.uncounted, 0, table);
  }
  for (const uint64_t first : graph.states_of(scope[0], pack.indicators.data())) {
    for (const uint64_t second : graph.states_of(scope[1], pack.indicators.data())) {
      *table++ += std::popcount(pack.uncounted & first & second);
    }
  }
}

void count_draws_in_factors(const Graph& graph, Pack& pack) {
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    HWY_NAMESPACE::count_draws(graph, pack, graph.scope(factor),
                               graph.table_of(factor, pack.tables.counts.data()).data());
  }
}

}  // namespace mrf::gibbs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::gibbs {

void record_indicators(const Graph& graph, const LanePlan& plan, Pack& pack) {
  MRF_SIMD(record_indicators)(graph, plan, pack);
}

void count_draws(const Graph& graph, const Pack& pack, Scope scope, double* table) {
  MRF_SIMD(count_draws)(graph, pack, scope, table);
}

void count_draws_in_factors(const Graph& graph, Pack& pack) { MRF_SIMD(count_draws_in_factors)(graph, pack); }

}  // namespace mrf::gibbs
#endif
