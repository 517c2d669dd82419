// Chains side by side: each vector instruction does one step of the same update in all of them.
#include <bit>
#include <cstring>
#include <utility>

#include "core/simd.h"
#include "plugins/gibbs/lane_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/gibbs/lane_kernels_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mrf::gibbs::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_AVX2
constexpr hn::Full256<int8_t> kBytes;
constexpr hn::Full256<uint8_t> kUnsignedBytes;
constexpr hn::Full128<uint8_t> kSlot;
constexpr hn::Full256<int32_t> kInts;
constexpr hn::Full256<uint32_t> kUnsignedInts;
constexpr hn::Full256<uint64_t> kWords;
constexpr hn::Full256<float> kFloats;
using Bytes = hn::Vec256<int8_t>;
using Ints = hn::Vec256<int32_t>;
using Floats = hn::Vec256<float>;
constexpr size_t kHalf = kLanes / 2;  // The lanes of a vector of floats.

// Four of Doty-Humphrey's SFC64 generators, which need no multiplication.
struct VectorRandom {
  HWY_INLINE explicit VectorRandom(const LaneStream& stream)
      : a(hn::Load(kWords, &stream.words[0])),
        b(hn::Load(kWords, &stream.words[4])),
        c(hn::Load(kWords, &stream.words[8])),
        counter(hn::Load(kWords, &stream.words[12])) {}

  HWY_INLINE void save(LaneStream& stream) const {
    hn::Store(a, kWords, &stream.words[0]);
    hn::Store(b, kWords, &stream.words[4]);
    hn::Store(c, kWords, &stream.words[8]);
    hn::Store(counter, kWords, &stream.words[12]);
  }

  HWY_INLINE hn::Vec256<uint64_t> operator()() {
    const auto bits = a + b + counter;
    counter += hn::Set(kWords, 1);
    a = b ^ hn::ShiftRight<11>(b);
    b = c + hn::ShiftLeft<3>(c);
    c = hn::TableLookupBytes(c, hn::LoadDup128(kWords, kRotateBy24.data())) + bits;
    return bits;
  }

  alignas(16) static constexpr std::array<uint64_t, 2> kRotateBy24 = {0x0403020100070605, 0x0c0b0a09080f0e0d};

  hn::Vec256<uint64_t> a, b, c, counter;
};

template <class D>
HWY_INLINE uint32_t bits_of(D d, hn::Mask<D> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// Two slots share a vector. A draw of state 1 is a uniform number, of a high byte and a low one, above the threshold.
// The loop stops at the first tie, with a bit in `ties` for each tied byte; a call in it would cost it its registers.
template <bool kRecorded>
HWY_NOINLINE size_t look_up_until_tie(const LaneSweep& sweep, const LanePlan::Chunk& chunk, size_t i,
                                      LaneStream& stream, uint32_t& ties) {
  static_assert(kLanes == kBlanketStates, "a slot's states and its thresholds have one offset");
  uint8_t* const states = sweep.pack.states.data();
  uint8_t* const own = states + size_t{chunk.first_slot} * kLanes;
  uint8_t* const visits = sweep.pack.recent_visits.data() + size_t{chunk.first_counter} * kLanes;
  const uint8_t* const observed = &sweep.tables.observed[chunk.first_slot];
  const LanePlan::Blanket* const blankets = &sweep.plan.blankets[chunk.first_item];
  const int8_t* const highs = &sweep.tables.high[chunk.first_item * kBlanketStates];
  const int8_t* const lows = &sweep.tables.low[chunk.first_item * kBlanketStates];
  const auto neighbours = [&](size_t bit) HWY_ATTR {
    return hn::Combine(kUnsignedBytes, hn::Load(kSlot, states + blankets[i + 1][bit]),
                       hn::Load(kSlot, states + blankets[i][bit]));
  };
  VectorRandom random(stream);
  for (const size_t count = chunk.slot_count; i < count; i += 2) {
    uint16_t both_observed = 0;
    std::memcpy(&both_observed, observed + i, 2);
    if (HWY_UNLIKELY(both_observed == 0x0101)) continue;
    const size_t offset = i * kLanes;
    auto row = neighbours(3);
    row = row + row + neighbours(2);
    row = row + row + neighbours(1);
    row = row + row + neighbours(0);
    const Bytes high_threshold = hn::TableLookupBytes(hn::Load(kBytes, highs + offset), hn::BitCast(kBytes, row));
    const Bytes low_threshold = hn::TableLookupBytes(hn::Load(kBytes, lows + offset), hn::BitCast(kBytes, row));
    const Bytes high = hn::BitCast(kBytes, random());
    const Bytes low = hn::BitCast(kBytes, random());
    const auto level = high == high_threshold;
    const Bytes deciding = hn::IfThenElse(level, low, high);
    const Bytes threshold = hn::IfThenElse(level, low_threshold, high_threshold);
    const auto drawn = hn::BitCast(kUnsignedBytes, hn::IfThenElseZero(deciding > threshold, hn::Set(kBytes, 1)));
    if (HWY_LIKELY(both_observed == 0)) {
      hn::StoreU(drawn, kUnsignedBytes, own + offset);
    } else if (observed[i] == 0) {
      hn::Store(hn::LowerHalf(kSlot, drawn), kSlot, own + offset);
    } else {
      hn::Store(hn::UpperHalf(kSlot, drawn), kSlot, own + offset + kLanes);
    }
    if constexpr (kRecorded)
      hn::StoreU(hn::LoadU(kUnsignedBytes, visits + offset) + drawn, kUnsignedBytes, visits + offset);
    if (const auto tied = deciding == threshold; HWY_UNLIKELY(!hn::AllFalse(kBytes, tied))) {
      ties = bits_of(kBytes, tied);
      break;
    }
  }
  random.save(stream);
  return i;
}

void look_up_wide(const LaneSweep& sweep, const LanePlan::Chunk& chunk, LaneStream& stream) {
  const auto until_tie = sweep.recorded ? look_up_until_tie<true> : look_up_until_tie<false>;
  uint32_t ties = 0;
  for (size_t i = 0; (i = until_tie(sweep, chunk, i, stream, ties)) < chunk.slot_count; i += 2) {
    for (; ties != 0; ties &= ties - 1) {
      const uint32_t byte = std::countr_zero(ties);
      const size_t slot = chunk.first_slot + i + byte / kLanes;
      const uint32_t lane = byte % kLanes;
      if (lane >= sweep.pack.chain_count || sweep.tables.observed[slot] != 0) continue;
      const uint8_t state = sweep.break_tie(chunk, i + byte / kLanes, lane, stream.scalar);
      sweep.pack.states[slot * kLanes + lane] = state;
      if (sweep.recorded) sweep.pack.recent_visits[(chunk.first_counter + i) * kLanes + byte] += state;
    }
  }
}

HWY_INLINE Ints half_of(const uint8_t* slot, size_t h) {
  return hn::PromoteTo(kInts, hn::LoadU(hn::Full64<uint8_t>(), slot + h * kHalf));
}

// By Gibbs's rule, or by Metropolis's. No flip is certain, or free spins would only go round in a cycle.
HWY_INLINE void sum_binary_weights(Floats log_odds, bool flips, Ints states, float* sums) {
  constexpr float kLikeliestFlip = -0.02F;
  const Floats one = hn::Set(kFloats, 1);
  const auto is_one = hn::RebindMask(kFloats, states == hn::Set(kInts, 1));
  const Floats log = flips ? hn::IfThenElse(is_one, hn::Neg(log_odds), log_odds) : log_odds;
  const Floats most = hn::Set(kFloats, flips ? kLikeliestFlip : kFarthestLog);
  const Floats odds = hn::Exp(kFloats, hn::Clamp(log, hn::Set(kFloats, -kFarthestLog), most));
  hn::Store(flips ? hn::IfThenElse(is_one, odds, one - odds) : one, kFloats, sums);
  hn::Store(flips ? one : one + odds, kFloats, sums + kLanes);
}

// The running sums of a binary site's weights. Its bonds go two at a time, so that the additions do not wait.
HWY_INLINE float sum_log_odds(const LaneSweep& sweep, const LanePlan::Site& site, size_t slot, float* sums) {
  const uint8_t* const states = sweep.pack.states.data();
  const float* const weights = &sweep.tables.weights[site.weights];
  const uint32_t* const bonds = sweep.plan.bonds.data() + site.first_link;
  Floats even[2] = {hn::Set(kFloats, weights[0]), hn::Set(kFloats, weights[0])};
  Floats odd[2] = {hn::Zero(kFloats), hn::Zero(kFloats)};
  const auto add = [&](size_t bond, Floats(&logs)[2]) HWY_ATTR {
    for (size_t h = 0; h < 2; ++h) {
      const Floats state = hn::ConvertTo(kFloats, half_of(states + bonds[bond], h));
      logs[h] = hn::MulAdd(state, hn::Set(kFloats, weights[bond + 1]), logs[h]);
    }
  };
  const size_t count = site.end_link - site.first_link;
  for (size_t bond = 1; bond < count; bond += 2) {
    add(bond - 1, even);
    add(bond, odd);
  }
  if (count % 2 == 1) add(count - 1, even);
  for (size_t h = 0; h < 2; ++h) {
    sum_binary_weights(even[h] + odd[h], sweep.target.flips, half_of(states + slot * kLanes, h), sums + h * kHalf);
  }
  return 0;
}

// The row of a link in each lane.
HWY_INLINE void find_rows(const LanePlan& plan, const LanePlan::Link& link, const uint8_t* states, Ints (&rows)[2]) {
  const auto half = [&](uint32_t start, size_t h) HWY_ATTR { return half_of(states + start, h); };
  for (size_t h = 0; h < 2; ++h) rows[h] = half(link.fastest, h);
  for (uint32_t t = link.first_term; HWY_UNLIKELY(t != link.end_term); ++t) {
    const LanePlan::Term term = plan.terms[t];
    for (size_t h = 0; h < 2; ++h) rows[h] += half(term.start, h) * hn::Set(kInts, static_cast<int32_t>(term.stride));
  }
}

// The running sums of the weights of a few states, from `first` on: so few that most products stay in registers. Up to
// eight rows fit in a vector, where a permutation picks among them. In logs it leaves each state's own sum.
template <size_t kStates, bool kLogs>
HWY_INLINE void sum_weights(const LaneSweep& sweep, const LanePlan::Site& site, size_t first, float* sums) {
  const float* const weights = sweep.tables.weights.data();
  const uint8_t* const states = sweep.pack.states.data();
  Floats products[kStates][2];
  for (size_t s = 0; s < kStates; ++s)
    products[s][0] = products[s][1] = hn::Set(kFloats, weights[site.weights + first + s]);
  for (const LanePlan::Link& link : sweep.plan.links_of(site)) {
    Ints rows[2];
    find_rows(sweep.plan, link, states, rows);
    const Floats weight = hn::Set(kFloats, kLogs ? sweep.tables.link_weights[&link - sweep.plan.links.data()] : 1);
    const auto multiply = [&](const auto& pick) HWY_ATTR {
      const float* column = weights + link.weights + first * link.rows;
      for (size_t s = 0; s < kStates; ++s, column += link.rows) {
        for (size_t h = 0; h < 2; ++h) {
          const Floats picked = pick(column, rows[h]);
          products[s][h] = kLogs ? hn::MulAdd(picked, weight, products[s][h]) : products[s][h] * picked;
        }
      }
    };
    if (HWY_LIKELY(link.rows <= kHalf)) {
      multiply([](const float* column, Ints row) HWY_ATTR {
        return hn::TableLookupLanes(hn::LoadU(kFloats, column), hn::IndicesFromVec(kFloats, row));
      });
    } else {
      multiply([](const float* column, Ints row) HWY_ATTR { return hn::GatherIndex(kFloats, column, row); });
    }
  }
  for (size_t h = 0; h < 2; ++h) {
    float* const half = sums + h * kHalf;
    Floats sum = first == 0 ? hn::Zero(kFloats) : hn::Load(kFloats, half + (first - 1) * kLanes);
    for (size_t s = 0; s < kStates; ++s) {
      hn::Store(kLogs ? products[s][h] : sum += products[s][h], kFloats, half + (first + s) * kLanes);
    }
  }
}

// The sums of the logs of some vectors of states, from `first` on, in four chains at a time. The last vector may reach
// past the states.
template <size_t kVectors>
HWY_NOINLINE void sum_lines(const LaneSweep& sweep, const LanePlan::Site& site, size_t first, float* sums) {
  constexpr size_t kChains = 4;
  const float* const weights = sweep.tables.weights.data() + first;
  const size_t count = std::min(kVectors * kHalf, site.states - first);
  for (size_t lane = 0; lane < kLanes; lane += kChains) {
    const uint8_t* const states = sweep.pack.states.data() + lane;
    Floats logs[kChains][kVectors];
    for (auto& own : logs) {
      for (size_t v = 0; v < kVectors; ++v) own[v] = hn::LoadU(kFloats, weights + site.weights + v * kHalf);
    }
    for (size_t index = site.first_link; index < site.end_link; ++index) {
      const LanePlan::Link link = sweep.plan.links[index];
      const Floats weight = hn::Set(kFloats, sweep.tables.link_weights[index]);
      std::array<size_t, kChains> rows;
      for (size_t c = 0; c < kChains; ++c) rows[c] = states[link.fastest + c];
      for (size_t c = 0; HWY_UNLIKELY(link.first_term != link.end_term) && c < kChains; ++c)
        rows[c] = sweep.plan.row_of(link, states + c);
      for (size_t c = 0; c < kChains; ++c) {
        const float* line = weights + link.weights + rows[c] * site.states;
        for (size_t v = 0; v < kVectors; ++v)
          logs[c][v] = hn::MulAdd(hn::LoadU(kFloats, line + v * kHalf), weight, logs[c][v]);
      }
    }
    alignas(32) float by_chain[kChains][kVectors * kHalf];
    for (size_t c = 0; c < kChains; ++c) {
      for (size_t v = 0; v < kVectors; ++v) hn::Store(logs[c][v], kFloats, by_chain[c] + v * kHalf);
    }
    for (size_t s = 0; s < count; ++s) {
      for (size_t c = 0; c < kChains; ++c) sums[(first + s) * kLanes + lane + c] = by_chain[c][s];
    }
  }
}

// From logs to the running sums of their weights. A lane with a NaN gets a total of zero. Returns how far from zero a
// lane's greatest log can be.
HWY_INLINE float sum_exponentials(size_t states, float* sums) {
  Floats depths = hn::Zero(kFloats);
  for (float* const half : {sums, sums + kHalf}) {
    Floats peak = hn::Load(kFloats, half);
    for (size_t s = 1; s < states; ++s) peak = hn::Max(peak, hn::Load(kFloats, half + s * kLanes));
    Floats sum = hn::Zero(kFloats);
    auto is_sound = sum == sum;
    for (size_t s = 0; s < states; ++s) {
      const Floats log = hn::Load(kFloats, half + s * kLanes) - peak;
      is_sound = hn::And(is_sound, log <= hn::Zero(kFloats));
      sum += hn::Exp(kFloats, hn::Max(log, hn::Set(kFloats, -kFarthestLog)));
      hn::Store(hn::IfThenElseZero(is_sound, sum), kFloats, half + s * kLanes);
    }
    depths = hn::Max(depths, hn::IfThenElseZero(is_sound, hn::Abs(peak)));
  }
  return hn::GetLane(hn::MaxOfLanes(kFloats, depths));
}

template <bool kLogs>
HWY_INLINE float sum_links(const LaneSweep& sweep, const LanePlan::Site& site, size_t /*slot*/, float* sums) {
  size_t state = 0;
  if (kLogs && site.states > kMostStatesAcrossLanes) {
    for (; state + 2 * kHalf < site.states; state += 3 * kHalf) sum_lines<3>(sweep, site, state, sums);
    if (state < site.states) (state + kHalf < site.states ? sum_lines<2> : sum_lines<1>)(sweep, site, state, sums);
    return sum_exponentials(site.states, sums);
  }
  if (site.states == 8) sum_weights<8, kLogs>(sweep, site, std::exchange(state, 8), sums);
  if (site.states / 4 == 1) sum_weights<4, kLogs>(sweep, site, std::exchange(state, 4), sums);
  if (site.states % 4 == 3) sum_weights<3, kLogs>(sweep, site, state, sums);
  if (site.states % 4 == 2) sum_weights<2, kLogs>(sweep, site, state, sums);
  if (site.states % 4 == 1) sum_weights<1, kLogs>(sweep, site, state, sums);
  return kLogs ? sum_exponentials(site.states, sums) : 0;
}

// The state is the number of running sums under the uniform number, if that is the same at both ends of the margin.
HWY_INLINE void pick_states(const LaneSweep& sweep, const LanePlan::Site site, uint32_t slot, const float* sums,
                            float rounding, LaneStream& stream) {
  uint8_t* const own = &sweep.pack.states[size_t{slot} * kLanes];
  const Floats margin = hn::Set(kFloats, rounding);
  const float* const totals = sums + size_t{site.states - 1} * kLanes;
  alignas(32) std::array<float, kLanes> uniforms;
  Floats least[2], most[2];
  Ints surely[2], perhaps[2];
  VectorRandom random(stream);
  for (size_t h = 0; h < 2; ++h) {
    const Ints bits = hn::BitCast(kInts, hn::ShiftRight<8>(hn::BitCast(kUnsignedInts, random())));
    const Floats uniform = hn::ConvertTo(kFloats, bits) * hn::Set(kFloats, 0x1p-24F);
    hn::Store(uniform, kFloats, &uniforms[h * kHalf]);
    least[h] = (uniform - margin) * hn::Load(kFloats, totals + h * kHalf);
    most[h] = (uniform + margin) * hn::Load(kFloats, totals + h * kHalf);
    surely[h] = perhaps[h] = hn::Zero(kInts);
  }
  for (; sums != totals; sums += kLanes) {
    for (size_t h = 0; h < 2; ++h) {
      const Floats sum = hn::Load(kFloats, sums + h * kHalf);
      surely[h] -= hn::BitCast(kInts, hn::VecFromMask(kFloats, sum < least[h]));
      perhaps[h] -= hn::BitCast(kInts, hn::VecFromMask(kFloats, sum < most[h]));
    }
  }
  uint32_t doubtful = 0;
  for (size_t h = 0; h < 2; ++h) {
    hn::StoreU(hn::U8FromU32(hn::BitCast(kUnsignedInts, surely[h])), hn::Full64<uint8_t>(), own + h * kHalf);
    const auto faint = hn::RebindMask(kInts, hn::Load(kFloats, totals + h * kHalf) < hn::Set(kFloats, kLeastTotal));
    doubtful |= bits_of(kInts, hn::Or(perhaps[h] > surely[h], faint)) << h * kHalf;
  }
  random.save(stream);
  for (doubtful &= sweep.pack.used_lanes(); doubtful != 0; doubtful &= doubtful - 1) {
    const uint32_t lane = std::countr_zero(doubtful);
    own[lane] = sweep.draw_exactly(slot, lane, uniforms[lane], 0x1p-24, stream.scalar);
  }
}

// It is a pass of its own, since a load of a slot would wait for the two stores that had just filled it.
HWY_INLINE void record_sites(const LaneSweep& sweep, const LanePlan::Chunk& chunk) {
  const uint8_t* own = &sweep.pack.states[size_t{chunk.first_slot} * kLanes];
  uint8_t* visits = sweep.pack.recent_visits.data() + size_t{chunk.first_counter} * kLanes;
  for (const LanePlan::Site site : std::span(&sweep.plan.sites[chunk.first_item], chunk.slot_count)) {
    auto drawn = hn::Load(kSlot, std::exchange(own, own + kLanes));
    for (uint32_t state = 1; state < site.states; ++state, visits += kLanes) {
      drawn -= hn::Set(kSlot, 1);
      const auto minus_one = hn::VecFromMask(kSlot, drawn == hn::Zero(kSlot));
      hn::Store(hn::Load(kSlot, visits) - minus_one, kSlot, visits);
    }
  }
}

template <float (&kSum)(const LaneSweep&, const LanePlan::Site&, size_t, float*)>
void weigh_wide(const LaneSweep& sweep, const LanePlan::Chunk& chunk, LaneStream& stream) {
  alignas(32) std::array<float, size_t{kMostLaneStates} * kLanes> sums;
  for (uint32_t i = 0; i < chunk.slot_count; ++i) {
    const LanePlan::Site site = sweep.plan.sites[chunk.first_item + i];
    const uint32_t slot = chunk.first_slot + i;
    if (sweep.tables.observed[slot] != 0) continue;
    const float depth = kSum(sweep, site, slot, sums.data());
    pick_states(sweep, site, slot, sums.data(), sweep.margin(chunk.first_item + i, depth), stream);
  }
  if (sweep.recorded) record_sites(sweep, chunk);
}

void sweep_wide(const LaneSweep& sweep, uint32_t index) {
  const LanePlan::Chunk& chunk = sweep.plan.chunks[index];
  LaneStream& stream = sweep.pack.streams[index];
  if (chunk.kind == LanePlan::kLookedUp) return look_up_wide(sweep, chunk, stream);
  if (chunk.kind == LanePlan::kLogOdds) return weigh_wide<sum_log_odds>(sweep, chunk, stream);
  (sweep.plan.in_logs ? weigh_wide<sum_links<true>> : weigh_wide<sum_links<false>>)(sweep, chunk, stream);
}

bool has_vector_lanes() { return true; }
#else
// Every pack has one chain.
void sweep_wide(const LaneSweep& /*sweep*/, uint32_t /*index*/) {}

bool has_vector_lanes() { return false; }
#endif

}  // namespace mrf::gibbs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::gibbs {

bool has_vector_lanes() { return MRF_SIMD(has_vector_lanes)(); }

void sweep_wide(const LaneSweep& sweep, uint32_t index) { MRF_SIMD(sweep_wide)(sweep, index); }

}  // namespace mrf::gibbs
#endif
