// The conditionals of a LanePlan, made coarse so that the sweep is quick.
//
// They decide a draw only when the exact conditional would decide it in the same way. The rest go back to the
// log-tables with more random bits. So no state is made rarer or commoner than it is.
#pragma once

#include <cstdint>
#include <vector>

#include "core/aligned.h"
#include "plugins/gibbs/chains.h"
#include "plugins/gibbs/lane_plan.h"

namespace mrf::gibbs {

inline constexpr size_t kBlanketStates = 16;

struct LaneTables {
  explicit LaneTables(const LanePlan& plan);

  void fill(Context context, const Graph& graph, const Incidence& incidence, const LanePlan& plan,
            const Target& target);

  // For each state of each blanket, a threshold: the first 32 bits of the probability of state 0, in three parts, of
  // which the last is seldom read. The bytes are less 128, since vector instructions compare signed ones.
  core::Aligned<int8_t> high;
  core::Aligned<int8_t> low;
  std::vector<uint16_t> fine;
  std::vector<float> weights;  // The greatest of each row is 1, or in logs 0. A vector may be loaded from any of them.
  std::vector<float> link_weights;  // In logs: for each link, what multiplies them.
  std::vector<float> margins;       // For each site: the share of their total by which its sums may be out.
  std::vector<double> ranges;       // In logs: for each table that links.
  std::vector<uint8_t> observed;    // For each slot.
};

}  // namespace mrf::gibbs
