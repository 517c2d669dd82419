// Groups strongly coupled variables into blocks that are cheap to draw exactly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plugins/gibbs/conditional.h"

namespace mrf::gibbs {

// A block's members are eliminated from the last to the first. Eliminating one leaves a message over its separator,
// which goes to the last member of that separator.
struct Member {
  uint32_t variable;
  std::vector<uint32_t> separator;  // Positions of earlier members, ascending. Only the first member's is empty.
};
using Block = std::vector<Member>;

// Sums over at most 2^200 assignments stay far from both ends of a double's range. A block grows past that only round a
// hub, and is then drawn in logs.
inline constexpr double kMostBlockBits = 200;

// Disjoint blocks of two or more variables. Any other variable is drawn alone.
using Blocking = std::vector<Block>;

struct BlockLimits {
  uint32_t entries;  // For a member and its separator together; raised to fit a coupling factor of moderate size.
  uint32_t blockings;
  double bytes;  // For the schedules of all the blockings, beyond what single variables would take.
};

// Sweeps take the blockings in turn, and each favours the couplings that those before it cut. There are none if no
// coupling is strong. `couplings` is for each factor, and no block holds a variable in the `evidence`.
std::vector<Blocking> plan_blockings(const Graph& graph, const Incidence& incidence, std::span<const float> couplings,
                                     std::span<const int32_t> evidence, BlockLimits limits);

}  // namespace mrf::gibbs
