#include "core/elimination/lane_kernels.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/simd.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/elimination/lane_kernels_simd.cc"
#include <hwy/foreach_target.h>
// Then:
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/exp_simd.h"

HWY_BEFORE_NAMESPACE();
namespace mrf::core::HWY_NAMESPACE {

using D = hn::CappedTag<double, 4>;
using V = hn::Vec<D>;
constexpr D d;
constexpr size_t kWidth = hn::MaxLanes(d);
constexpr size_t kVectors = kLanes / kWidth;

HWY_INLINE V load(const Lanes& entry, size_t vector) { return hn::Load(d, entry.values + vector * kWidth); }
HWY_INLINE void store(V values, Lanes& entry, size_t vector) { hn::Store(values, d, entry.values + vector * kWidth); }

HWY_INLINE V load(double shared, size_t /*vector*/) { return hn::Set(d, shared); }

// Calls take(the entry's position, its vectors) for each entry of a contraction. kTerms is the number of terms in each
// sum, or 0 if it is not known when compiling.
template <bool kLogs, size_t kTerms, class Right, class Take>
HWY_INLINE void contract_terms(const LaneShape& shape, const Lanes* left, const Right* right, const Take& take) {
  const size_t terms = kTerms > 0 ? kTerms : shape.summed.size();
  const std::array<uint32_t, 2> second = shape.summed[kTerms == 2 ? 1 : 0];  // In registers, which no store can change.
  const auto* summed = shape.summed.data();
  size_t position = 0;
  for (const auto& kept : shape.kept) {
    const Lanes* a = left + kept[0];
    const Right* b = right + kept[1];
    V sums[kVectors];
    const Right& first = *b;
    for (size_t v = 0; v < kVectors; ++v) {
      sums[v] = kLogs ? hn::Add(load(*a, v), load(first, v)) : hn::Mul(load(*a, v), load(first, v));
    }
    for (size_t term = 1; term < terms; ++term) {
      const Lanes& x = a[kTerms == 2 ? second[0] : summed[term][0]];
      const Right& y = b[kTerms == 2 ? second[1] : summed[term][1]];
      for (size_t v = 0; v < kVectors; ++v) {
        sums[v] =
            kLogs ? hn::Max(sums[v], hn::Add(load(x, v), load(y, v))) : hn::MulAdd(load(x, v), load(y, v), sums[v]);
      }
    }
    take(position++, sums);
  }
}

// With kUnrolled, sums of one or two terms get loops of their own.
template <bool kLogs, bool kUnrolled, class Right, class Take>
HWY_INLINE void contract_shape(const LaneShape& shape, const Lanes* left, const Right* right, const Take& take) {
  if constexpr (kUnrolled && kWidth > 1) {
    if (shape.summed.size() == 1) return contract_terms<kLogs, 1>(shape, left, right, take);
    if (shape.summed.size() == 2) return contract_terms<kLogs, 2>(shape, left, right, take);
  }
  contract_terms<kLogs, 0>(shape, left, right, take);
}

struct Store {
  HWY_INLINE void operator()(size_t entry, const V* sums) const {
    for (size_t v = 0; v < kVectors; ++v) store(sums[v], result[entry], v);
  }

  Lanes* result;
};

struct AddTo {
  HWY_INLINE void operator()(size_t entry, const V* sums) const {
    for (size_t v = 0; v < kVectors; ++v) store(hn::Add(load(result[entry], v), sums[v]), result[entry], v);
  }

  Lanes* result;
};

struct AddWeighted {
  HWY_INLINE AddWeighted(const Lanes& lanes, const PartialSums* from, PartialSums* to) : start(from), result(to) {
    for (size_t v = 0; v < kVectors; ++v) weights[v] = load(lanes, v);
  }

  HWY_INLINE void operator()(size_t entry, const V* sums) const {
    V total = hn::Load(d, start[entry].values);
    for (size_t v = 0; v < kVectors; ++v) total = hn::MulAdd(sums[v], weights[v], total);
    hn::Store(total, d, result[entry].values);
  }

  V weights[kVectors];
  const PartialSums* start;
  PartialSums* result;
};

template <class Right>
HWY_INLINE void contract_lanes(const LaneStep& step, const LaneShape& shape, const Right* right,
                               const LaneMemory& memory) {
  const Lanes* left = memory.arena + step.left;
  Lanes* result = memory.arena + step.result;
  if (step.leaf < memory.shared_end && memory.weights != nullptr) {
    const PartialSums* start = step.kind == LaneStep::kAdd ? memory.new_sums : memory.sums;
    contract_shape<false, true>(shape, left, right,
                                AddWeighted(*memory.weights, start + step.leaf, memory.new_sums + step.leaf));
  } else if (step.kind == LaneStep::kSum) {
    contract_shape<false, true>(shape, left, right, Store{result});
  } else if (step.kind == LaneStep::kAdd) {
    contract_shape<false, false>(shape, left, right, AddTo{result});
  } else {
    contract_shape<true, false>(shape, left, right, Store{result});
  }
}

HWY_INLINE void scale_lanes(std::span<Lanes> table, const Lanes& factor) {
  V by[kVectors];
  for (size_t v = 0; v < kVectors; ++v) by[v] = load(factor, v);
  for (Lanes& entry : table) {
    for (size_t v = 0; v < kVectors; ++v) store(hn::Mul(load(entry, v), by[v]), entry, v);
  }
}

// A power of two changes no digit. The peak's exponent is read from its bits, and the factor is made from them.
HWY_INLINE void rescale_lanes(std::span<Lanes> table, Lanes& factor, Lanes& exponent) {
  const hn::RebindToUnsigned<D> bits;
  const V magic = hn::Set(d, 0x1p52);  // Its low bits hold a small whole number.
  for (size_t v = 0; v < kVectors; ++v) {
    V peak = hn::Set(d, 0x1p-1000);
    for (const Lanes& entry : table) peak = hn::Max(load(entry, v), peak);
    const auto biased = hn::ShiftRight<52>(hn::BitCast(bits, peak));
    store(hn::BitCast(d, hn::ShiftLeft<52>(hn::Sub(hn::Set(bits, 2046), biased))), factor, v);
    const V power = hn::Sub(hn::Or(hn::BitCast(d, biased), magic), hn::Add(magic, hn::Set(d, 1023)));
    store(hn::Add(load(exponent, v), power), exponent, v);
  }
  scale_lanes(table, factor);
}

void run_lane_steps(std::span<const LaneStep> steps, const LaneShape* shapes, const LaneMemory& given) {
  const LaneMemory memory = given;
  Lanes* arena = memory.arena;
  for (const LaneStep& step : steps) {
    if (step.kind == LaneStep::kRescale) {
      rescale_lanes({arena + step.result, step.size}, arena[step.left], arena[step.right]);
    } else if (step.kind == LaneStep::kScale) {
      scale_lanes({arena + step.result, step.size}, arena[step.left]);
    } else if (step.right < memory.shared_end) {
      contract_lanes(step, shapes[step.size], memory.shared + step.right, memory);
    } else {
      contract_lanes(step, shapes[step.size], arena + step.right, memory);
    }
  }
}

// The cells of a few variables are put in lanes well before they are loaded, or the loads would wait for the stores.
void indicate_states(std::span<const LaneState> states, const std::array<const int32_t*, kLanes>& evidence, bool logs,
                     Lanes* indicators) {
  constexpr uint32_t kVariablesAtOnce = 32;
  const hn::Rebind<int32_t, D> narrow;
  const V allowed = hn::Set(d, logs ? 0 : 1);
  const V ruled_out = hn::Set(d, logs ? -HUGE_VAL : 0);
  alignas(64) int32_t cells[kVariablesAtOnce][kLanes];
  for (auto state = states.begin(); state != states.end();) {
    const uint32_t first = state->variable;
    const uint32_t count = std::min(kVariablesAtOnce, states.back().variable + 1 - first);
    for (size_t lane = 0; lane < kLanes; lane += 4) {
      const std::array rows = {evidence[lane] + first, evidence[lane + 1] + first, evidence[lane + 2] + first,
                               evidence[lane + 3] + first};
      for (size_t variable = 0; variable < count; ++variable) {
        for (size_t i = 0; i < rows.size(); ++i) cells[variable][lane + i] = rows[i][variable];
      }
    }
    while (state != states.end() && state->variable < first + count) {
      const uint32_t variable = state->variable;
      V seen[kVectors];
      V unless_seen[kVectors];
      for (size_t v = 0; v < kVectors; ++v) {
        seen[v] = hn::PromoteTo(d, hn::Load(narrow, cells[variable - first] + v * kWidth));
        unless_seen[v] = hn::IfThenElse(hn::Lt(seen[v], hn::Zero(d)), allowed, ruled_out);
      }
      for (; state != states.end() && state->variable == variable; ++state, ++indicators) {
        const V number = hn::Set(d, state->state);
        for (size_t v = 0; v < kVectors; ++v)
          store(hn::IfThenElse(hn::Eq(seen[v], number), allowed, unless_seen[v]), *indicators, v);
      }
    }
  }
}

void turn_into_marginals(std::span<const LaneState> states, const Lanes* indicators, Lanes* derivatives) {
  for (size_t first = 0, end = 0; first < states.size(); first = end) {
    while (end < states.size() && states[end].variable == states[first].variable) ++end;
    for (size_t v = 0; v < kVectors; ++v) {
      const auto part = [&](size_t state) { return hn::Mul(load(indicators[state], v), load(derivatives[state], v)); };
      V sum = hn::Set(d, 0x1p-1000);  // A row that is impossible has only zeros.
      for (size_t state = first; state < end; ++state) sum = hn::Add(sum, part(state));
      for (size_t state = first; state < end; ++state) store(hn::Div(part(state), sum), derivatives[state], v);
    }
  }
}

void exponentiate_lanes(std::span<Lanes> table, double multiple, Lanes& log_scale) {
  const V log_zero = hn::Set(d, -HUGE_VAL);
  const V least = hn::Set(d, kLeastScaledLog);
  for (size_t v = 0; v < kVectors; ++v) {
    V peak = log_zero;
    for (const Lanes& entry : table) peak = hn::Max(peak, load(entry, v));
    peak = hn::IfThenZeroElse(hn::Eq(peak, log_zero), peak);
    V scale = hn::MulAdd(hn::Set(d, multiple), peak, load(log_scale, v));
    for (Lanes& entry : table) {
      const V log = hn::Sub(load(entry, v), peak);
      const auto is_zero = hn::Eq(log, log_zero);
      scale = hn::IfThenElse(hn::AndNot(is_zero, hn::Lt(log, least)), hn::Set(d, NAN), scale);
      store(hn::IfThenZeroElse(is_zero, exp_in_range(d, hn::Max(log, least))), entry, v);
    }
    store(scale, log_scale, v);
  }
}

Lanes log_lanes(const Lanes& values, const Lanes& exponent, const Lanes& log_scale) {
  Lanes logs;
  for (size_t v = 0; v < kVectors; ++v) {
    const V log = hn::MulAdd(load(exponent, v), hn::Set(d, std::numbers::ln2), hn::Log(d, load(values, v)));
    store(hn::Add(log, load(log_scale, v)), logs, v);
  }
  return logs;
}

}  // namespace mrf::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::core {

void run_lane_steps(std::span<const LaneStep> steps, const LaneShape* shapes, const LaneMemory& memory) {
  MRF_SIMD(run_lane_steps)(steps, shapes, memory);
}

void indicate_states(std::span<const LaneState> states, const std::array<const int32_t*, kLanes>& evidence, bool logs,
                     Lanes* indicators) {
  MRF_SIMD(indicate_states)(states, evidence, logs, indicators);
}

void turn_into_marginals(std::span<const LaneState> states, const Lanes* indicators, Lanes* derivatives) {
  MRF_SIMD(turn_into_marginals)(states, indicators, derivatives);
}

void exponentiate_lanes(std::span<Lanes> table, double multiple, Lanes& log_scale) {
  MRF_SIMD(exponentiate_lanes)(table, multiple, log_scale);
}

Lanes log_lanes(const Lanes& values, const Lanes& exponent, const Lanes& log_scale) {
  return MRF_SIMD(log_lanes)(values, exponent, log_scale);
}

}  // namespace mrf::core
#endif
