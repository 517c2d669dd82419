// One chain at a time. lane_kernels_simd.cc does the same for many.
#include "plugins/gibbs/lane_kernels.h"

namespace mrf::gibbs {
namespace {

void look_up_narrow(const LaneSweep& sweep, const LanePlan::Stretch& stretch, core::Random& stream) {
  uint8_t* const states = sweep.pack.states.data();
  uint8_t* const own = states + stretch.first_slot;
  const uint8_t* const observed = &sweep.tables.observed[stretch.first_slot];
  const LanePlan::Blanket* const blankets = &sweep.plan.blankets[stretch.first_item];
  const int8_t* const high = &sweep.tables.high[stretch.first_item * kBlanketStates];
  const int8_t* const low = &sweep.tables.low[stretch.first_item * kBlanketStates];
  const size_t count = stretch.slot_count;
  core::Random random = stream;  // A store to a byte could alias the original, which would keep it out of registers.
  uint64_t bits = 0;
  for (size_t i = 0; i < count; ++i, bits >>= 16) {
    if (i % 4 == 0) bits = random();
    if (observed[i] != 0) continue;
    const auto& [a, b, c, d] = blankets[i];
    const size_t row = i * kBlanketStates + states[a] + 2 * states[b] + 4 * (states[c] + 2 * states[d]);
    const int threshold = high[row] * 256 + low[row] + 0x8080;
    const int uniform = static_cast<uint16_t>(bits);
    own[i] = static_cast<uint32_t>(threshold - uniform) >> 31;  // A comparison would become an unpredictable branch.
    if (uniform == threshold) [[unlikely]] {
      stream = random;
      own[i] = sweep.draw_exactly(stretch.first_slot + i, 0, uniform * 0x1p-16, 0x1p-16, stream);
      random = stream;
    }
  }
  stream = random;
  if (!sweep.tallied) return;
  uint8_t* const visits = &sweep.pack.recent_visits[stretch.first_counter];
  for (size_t i = 0; i < count; ++i) visits[i] += own[i];
}

uint8_t multiply_narrow(const LaneSweep& sweep, const LanePlan::Site& site, uint32_t slot, core::Random& random) {
  const uint8_t* const states = sweep.pack.states.data();
  const float* const weights = sweep.tables.weights.data();
  std::array<float, kMostLaneStates> sums;
  for (uint32_t state = 0; state < site.states; ++state) sums[state] = weights[site.weights + state];
  for (const LanePlan::Link& link : sweep.plan.links_of(site)) {
    const float* row = weights + link.weights;
    for (uint32_t t = link.first_term; t < link.end_term; ++t) {
      row += size_t{states[sweep.plan.terms[t].slot]} * sweep.plan.terms[t].stride;
    }
    for (size_t state = 0; state < site.states; ++state) sums[state] *= row[state * link.rows];
  }
  float total = 0;
  for (uint32_t state = 0; state < site.states; ++state) sums[state] = total += sums[state];
  const float uniform = static_cast<float>(random() >> 40) * 0x1p-24F;
  const float least = (uniform - margin_of_doubt(site)) * total;
  const float most = (uniform + margin_of_doubt(site)) * total;
  uint32_t surely = 0;
  uint32_t perhaps = 0;
  for (uint32_t state = 0; state + 1 < site.states; ++state) {
    surely += sums[state] < least ? 1 : 0;
    perhaps += sums[state] < most ? 1 : 0;
  }
  return surely == perhaps && total > kLeastTotal ? surely : sweep.draw_exactly(slot, 0, uniform, 0x1p-24, random);
}

}  // namespace

uint8_t LaneSweep::draw_exactly(uint32_t slot, uint32_t lane, double coarse, double grain, core::Random& random) const {
  const uint32_t variable = plan.variable_of[slot];
  std::array<double, kMostLaneStates> room;
  const std::span<double> logs(room.data(), graph.cardinalities[variable]);
  const auto state_of = [&](uint32_t other) { return pack.states[size_t{plan.slot_of[other]} * plan.width + lane]; };
  conditional_logs(graph, incidence, log_tables, variable, state_of, logs);
  return invert_conditional(logs, coarse + grain * random.uniform());
}

void sweep_narrow(const LaneSweep& sweep, uint32_t first, uint32_t end) {
  for (uint32_t index = first; index < end; ++index) {
    const LanePlan::Stretch& stretch = sweep.plan.stretches[index];
    core::Random& random = sweep.pack.streams[index].scalar;
    if (stretch.looked_up) {
      look_up_narrow(sweep, stretch, random);
      continue;
    }
    for (uint32_t i = 0, counter = stretch.first_counter; i < stretch.slot_count; ++i) {
      const LanePlan::Site& site = sweep.plan.sites[stretch.first_item + i];
      const uint32_t slot = stretch.first_slot + i;
      uint8_t& state = sweep.pack.states[slot];
      if (sweep.tables.observed[slot] == 0) state = multiply_narrow(sweep, site, slot, random);
      if (sweep.tallied && state > 0) ++sweep.pack.recent_visits[counter + state - 1];
      counter += site.states - 1;
    }
  }
}

}  // namespace mrf::gibbs
