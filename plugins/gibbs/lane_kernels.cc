// One chain at a time, and the rare draws that need more bits. lane_kernels_simd.cc does the rest for many chains.
#include "plugins/gibbs/lane_kernels.h"

#include <cmath>
#include <cstring>

namespace mrf::gibbs {
namespace {

size_t row_of(const LanePlan::Blanket& blanket, const uint8_t* states) {
  const auto state = [&](size_t bit) -> size_t { return states[blanket[bit]]; };
  return state(0) + 2 * state(1) + 4 * (state(2) + 2 * state(3));
}

// For a draw whose first byte was its threshold's.
[[gnu::noinline]] uint8_t look_up_further(const LaneSweep& sweep, const LanePlan::Chunk& chunk, size_t i, size_t row,
                                          core::Random& random) {
  const int8_t threshold = sweep.tables.low[(chunk.first_item + i) * kBlanketStates + row];
  const auto uniform = static_cast<int8_t>(random());
  return uniform == threshold ? sweep.break_tie(chunk, i, 0, random) : uniform > threshold;
}

void look_up_narrow(const LaneSweep& sweep, const LanePlan::Chunk& chunk, core::Random& stream) {
  uint8_t* const states = sweep.pack.states.data();
  uint8_t* const own = states + chunk.first_slot;
  const uint8_t* const observed = &sweep.tables.observed[chunk.first_slot];
  const LanePlan::Blanket* const blankets = &sweep.plan.blankets[chunk.first_item];
  const int8_t* const high = &sweep.tables.high[chunk.first_item * kBlanketStates];
  const size_t count = chunk.slot_count;
  std::array<int8_t, kLongestChunk> uniforms;
  core::Random random = stream;  // A store to a byte could alias the original, which would keep it out of registers.
  for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
    const uint64_t bits = random();
    std::memcpy(&uniforms[i], &bits, sizeof(bits));
  }
  stream = random;
  for (size_t i = 0; i < count; ++i) {
    if (observed[i] != 0) continue;
    const size_t row = row_of(blankets[i], states);
    const int gap = high[i * kBlanketStates + row] - uniforms[i];
    own[i] = static_cast<uint32_t>(gap) >> 31;  // A comparison would become an unpredictable branch.
    if (gap == 0) [[unlikely]] {
      own[i] = look_up_further(sweep, chunk, i, row, stream);
    }
  }
  if (!sweep.recorded) return;
  uint8_t* const visits = &sweep.pack.recent_visits[chunk.first_counter];
  for (size_t i = 0; i < count; ++i) visits[i] += own[i];
}

using Weights = std::array<float, kMostLaneStates>;

// Each returns the depth for the margin.
float weigh_by_log_odds(const LaneSweep& sweep, const LanePlan::Site& site, Weights& sums) {
  const float* weight = &sweep.tables.weights[site.weights];
  float log_odds = *weight++;
  for (uint32_t bond = site.first_link; bond < site.end_link; ++bond) {
    log_odds += *weight++ * static_cast<float>(sweep.pack.states[sweep.plan.bonds[bond]]);
  }
  sums[0] = 1;
  sums[1] = std::exp(std::clamp(log_odds, -kFarthestLog, kFarthestLog));
  return 0;
}

float weigh_by_links(const LaneSweep& sweep, const LanePlan::Site& site, Weights& sums) {
  const uint8_t* const states = sweep.pack.states.data();
  const float* const weights = sweep.tables.weights.data();
  for (uint32_t state = 0; state < site.states; ++state) sums[state] = weights[site.weights + state];
  for (uint32_t index = site.first_link; index < site.end_link; ++index) {
    const LanePlan::Link& link = sweep.plan.links[index];
    const bool is_by_row = site.states > kMostStatesAcrossLanes;
    const float* row = weights + link.weights + sweep.plan.row_of(link, states) * (is_by_row ? site.states : 1);
    const size_t step = is_by_row ? 1 : link.rows;
    if (sweep.plan.in_logs) {
      const float weight = sweep.tables.link_weights[index];
      for (size_t state = 0; state < site.states; ++state) sums[state] += weight * row[state * step];
    } else {
      for (size_t state = 0; state < site.states; ++state) sums[state] *= row[state * step];
    }
  }
  if (!sweep.plan.in_logs) return 0;
  const float peak = *std::max_element(sums.begin(), sums.begin() + site.states);
  for (float& sum : std::span(sums).first(site.states)) sum = std::exp(std::max(sum - peak, -kFarthestLog));
  return std::abs(peak);
}

uint8_t draw_site(const LaneSweep& sweep, const LanePlan::Chunk& chunk, uint32_t i, core::Random& random) {
  const LanePlan::Site& site = sweep.plan.sites[chunk.first_item + i];
  const uint32_t slot = chunk.first_slot + i;
  Weights sums;
  const float depth =
      chunk.kind == LanePlan::kLogOdds ? weigh_by_log_odds(sweep, site, sums) : weigh_by_links(sweep, site, sums);
  const float margin = sweep.margin(chunk.first_item + i, depth);
  float total = 0;
  for (uint32_t state = 0; state < site.states; ++state) sums[state] = total += sums[state];
  const float uniform = static_cast<float>(random() >> 40) * 0x1p-24F;
  const float least = (uniform - margin) * total;
  const float most = (uniform + margin) * total;
  uint32_t surely = 0;
  uint32_t perhaps = 0;
  for (uint32_t state = 0; state + 1 < site.states; ++state) {
    surely += sums[state] < least ? 1 : 0;
    perhaps += sums[state] < most ? 1 : 0;
  }
  return surely == perhaps && total > kLeastTotal ? surely : sweep.draw_exactly(slot, 0, uniform, 0x1p-24, random);
}

void weigh_narrow(const LaneSweep& sweep, const LanePlan::Chunk& chunk, core::Random& random) {
  for (uint32_t i = 0, counter = chunk.first_counter; i < chunk.slot_count; ++i) {
    const LanePlan::Site& site = sweep.plan.sites[chunk.first_item + i];
    const uint32_t slot = chunk.first_slot + i;
    uint8_t& state = sweep.pack.states[slot];
    if (sweep.tables.observed[slot] == 0) state = draw_site(sweep, chunk, i, random);
    if (sweep.recorded && state > 0) ++sweep.pack.recent_visits[counter + state - 1];
    counter += site.states - 1;
  }
}

}  // namespace

uint8_t LaneSweep::break_tie(const LanePlan::Chunk& chunk, size_t i, uint32_t lane, core::Random& random) const {
  const size_t blanket = chunk.first_item + i;
  const size_t index = blanket * kBlanketStates + row_of(plan.blankets[blanket], pack.states.data() + lane);
  const auto fine = static_cast<uint16_t>(random());
  if (fine != tables.fine[index]) return fine > tables.fine[index] ? 1 : 0;
  const double coarse = (tables.high[index] + 128) * 0x1p-8 + (tables.low[index] + 128) * 0x1p-16 + fine * 0x1p-32;
  return draw_exactly(chunk.first_slot + i, lane, coarse, 0x1p-32, random);
}

uint8_t LaneSweep::draw_exactly(uint32_t slot, uint32_t lane, double coarse, double grain, core::Random& random) const {
  const uint32_t variable = plan.variable_of[slot];
  std::array<double, kMostLaneStates> room;
  const std::span<double> logs(room.data(), graph.cardinalities[variable]);
  const auto state_of = [&](uint32_t other) { return pack.states[size_t{plan.slot_of[other]} * plan.width + lane]; };
  conditional_logs(graph, incidence, target, variable, state_of, logs);
  return invert_conditional(logs, coarse + grain * random.uniform());
}

void sweep_narrow(const LaneSweep& sweep, uint32_t index) {
  const LanePlan::Chunk& chunk = sweep.plan.chunks[index];
  (chunk.kind == LanePlan::kLookedUp ? look_up_narrow : weigh_narrow)(sweep, chunk, sweep.pack.streams[index].scalar);
}

}  // namespace mrf::gibbs
