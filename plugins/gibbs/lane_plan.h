// The order of a sweep of single variables, laid out for chains that run side by side.
//
// Each variable has a slot, which holds one byte for each chain. Slots are sorted by colour, so a sweep walks through
// memory, and the slots of one colour may be redrawn at once.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "plugins/gibbs/conditional.h"

namespace mrf::gibbs {

// Half of the bytes in a vector, so that the usual 32 chains are two packs, which two threads sweep without meeting.
inline constexpr uint32_t kLanes = 16;
inline constexpr uint32_t kMostLaneStates = 256;
// Up to so many states, a vector holds one state of eight chains while the links are summed. With more, picking each
// chain's weight would take a slow gather, so a vector holds eight states of one chain.
inline constexpr uint32_t kMostStatesAcrossLanes = 8;
inline constexpr uint32_t kLongestChunk = 1024;

struct LanePlan {
  // A binary variable with at most four binary neighbours has sixteen possible conditionals, and is drawn by looking
  // one up. These are where the neighbours' slots begin, lowest bit first; a spare slot that is always zero fills the
  // rest. Such variables are drawn two at a time, so a chunk has an even number of them.
  using Blanket = std::array<uint32_t, 4>;

  // Any other variable multiplies one row of weights from each factor that links it to others; or it adds up their
  // logs. But a binary one with only binary neighbours, each by a factor of their own, just adds up its log odds.
  struct Term {
    uint32_t start;  // Of a neighbour's slot.
    uint32_t stride;
  };
  struct Link {
    uint32_t weights;  // Where its weight table begins.
    uint32_t rows;
    uint32_t fastest;     // Where the slot of the neighbour whose stride is 1 begins.
    uint32_t first_term;  // The row is that one's state plus these terms.
    uint32_t end_term;
  };
  struct Site {
    uint32_t states;
    // Where the product of the factors that hold it alone begins. For log odds: those with all neighbours in state 0,
    // and then what each neighbour adds in state 1.
    uint32_t weights;
    uint32_t first_link;  // For log odds, among the bonds.
    uint32_t end_link;
  };
  // A table as one of its variables sees it: for each of that variable's states, a weight for each row. Past
  // kMostStatesAcrossLanes it is the other way round.
  struct WeightTable {
    uint32_t table;
    uint32_t states;
    uint32_t stride;
    uint32_t weights;
  };

  // Consecutive slots of one colour and kind: the unit of parallel work, with a random stream of its own.
  enum Kind : uint8_t { kLookedUp, kLogOdds, kLinked, kKindCount };
  struct Chunk {
    Kind kind;
    uint32_t first_slot;
    uint32_t slot_count;
    uint32_t first_item;     // Among the blankets, or the sites.
    uint32_t first_counter;  // A variable has a counter for each state but its first.
    float position;          // Of its middle in the model's order of variables, from 0 to 1.
  };

  LanePlan() = default;
  // The tables are typical ones, or null.
  LanePlan(const Graph& graph, const Incidence& incidence, const double* log_tables, uint32_t pack_width, bool anneals);

  std::span<const Link> links_of(const Site& site) const {
    return {links.data() + site.first_link, links.data() + site.end_link};
  }

  // `states` begins at one chain's lane.
  size_t row_of(const Link& link, const uint8_t* states) const {
    size_t row = states[link.fastest];
    for (uint32_t t = link.first_term; t != link.end_term; ++t) row += size_t{states[terms[t].start]} * terms[t].stride;
    return row;
  }

  uint32_t width = 1;                 // The bytes in a slot: kLanes, or 1.
  bool in_logs = false;               // Links are added up: for factor weights, many states, or cold products.
  std::vector<uint32_t> slot_of;      // For each variable.
  std::vector<uint32_t> variable_of;  // For each slot.
  std::vector<Chunk> chunks;
  std::vector<std::vector<uint32_t>> neighbours;  // For each chunk: those that hold its variables' neighbours.
  std::vector<Blanket> blankets;
  std::vector<Site> sites;
  std::vector<Link> links;
  std::vector<uint32_t> bonds;  // Where a neighbour's slot begins.
  std::vector<Term> terms;
  std::vector<WeightTable> weight_tables;
  uint32_t colour_count = 0;
  uint32_t weight_total = 0;
  uint32_t counter_total = 0;
  double seconds = 0;  // For one sweep of one pack.
};

}  // namespace mrf::gibbs
