// The inner loops of the chains in lanes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/aligned.h"
#include "core/random.h"
#include "plugins/gibbs/lane_plan.h"
#include "plugins/gibbs/lane_tables.h"

namespace mrf::gibbs {

struct alignas(64) LaneStream {
  std::array<uint64_t, 16> words;  // The four words of each of four generators that run side by side.
  core::Random scalar;
};

// Chains that are swept together: kLanes of them in vector lanes, or one alone.
struct alignas(64) Pack {
  // A bit for each lane that holds a chain. The others are swept along, but may hold any states.
  uint32_t used_lanes() const { return (1U << chain_count) - 1; }

  uint32_t chain_count;
  core::Aligned<uint8_t> states;    // For each slot and lane.
  std::vector<LaneStream> streams;  // For each chunk.

  // For each counter and lane; those of observed variables mean nothing. The recent ones have room for 255 sweeps.
  core::Aligned<uint8_t> recent_visits;
  core::Aligned<uint32_t> earlier_visits;
  uint64_t recent_sweeps = 0;

  core::Aligned<uint64_t> indicators;  // By state: a bit for each lane in each of the last sweeps, set if it was there.
  uint64_t uncounted = 0;              // The bits that stand for draws that have yet to be counted.
  TableSums tables;
};

struct LaneSweep {
  const Graph& graph;
  const Incidence& incidence;
  const LanePlan& plan;
  const LaneTables& tables;
  const Target& target;
  Pack& pack;
  bool recorded;

  // For the rounding in a site's weights, whose greatest sum of logs is `depth` from zero.
  float margin(size_t item, float depth) const {
    if (depth == 0 || target.is_annealed) return tables.margins[item];
    const auto additions = static_cast<float>(plan.sites[item].end_link - plan.sites[item].first_link + 4);
    return tables.margins[item] + additions * depth * 0x1p-23F;
  }

  // Draws one lane of a chunk's slot `i`, whose uniform number began with the same two bytes as its threshold.
  uint8_t break_tie(const LanePlan::Chunk& chunk, size_t i, uint32_t lane, core::Random& random) const;

  // Draws one lane of a slot from its exact conditional. `coarse` is the uniform number so far, a multiple of `grain`.
  uint8_t draw_exactly(uint32_t slot, uint32_t lane, double coarse, double grain, core::Random& random) const;
};

// With a smaller total, what underflowed could matter.
inline constexpr float kLeastTotal = 1e-24F;
// Logs are held within this of 0, so that their exp is a normal float.
inline constexpr float kFarthestLog = 60;

// Whether this processor can sweep a pack of kLanes.
bool has_vector_lanes();

// Each redraws one chunk.
void sweep_wide(const LaneSweep& sweep, uint32_t index);
void sweep_narrow(const LaneSweep& sweep, uint32_t index);

}  // namespace mrf::gibbs
