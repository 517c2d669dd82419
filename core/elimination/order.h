// Searches for an order in which to eliminate the variables.
//
// Eliminating a variable joins its remaining neighbours; with them it forms a clique. The cost of an order is the
// number of entries in all its cliques' tables, to which the time of exact inference is roughly proportional.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "mrf/plugin/context.hpp"
#include "mrf/plugin/graph.hpp"

namespace mrf::core {

struct Order {
  std::vector<uint32_t> variables;  // The first is eliminated first.
  uint32_t width = 0;               // No clique has more than this many variables and one.
  double largest = 0;               // Nor more than this many entries.
  double cost = 0;                  // At most 1e300, as is `largest`.

  void append(uint32_t variable, uint32_t neighbours, double entries) {
    entries = std::min(entries, 1e300);
    variables.push_back(variable);
    width = std::max(width, neighbours);
    largest = std::max(largest, entries);
    cost = std::min(cost + entries, 1e300);
  }
};

// A narrow model has few plans that differ in cost, and a tree has one. So however often it will run, no search tries
// more than this many times.
inline double most_tries(uint32_t width) { return std::exp2(2.0 * width - 2); }

// Effort is counted in steps of about a nanosecond, never timed, so a search always ends with the same order.
struct OrderSearch {
  Scope last = {};                              // Variables that must follow all others.
  double effort_per_cost = 0.1;                 // What is worth spending, for each unit of the best cost so far.
  double most_effort = 1e8;                     // No further attempt starts beyond it.
  double hopeless_cost = 1e18;                  // Orders that cost more are all alike to the caller.
  std::optional<plugin::Context> context = {};  // For threads, and to be told to stop.
};

// Tries sweeps, and randomised min-fill and its relatives. On trees and on other graphs of small width the time is
// about linear, whatever the degrees. A hopeless graph quickly gets a sweep, whose figures are only upper bounds.
Order find_order(const Graph& graph, const OrderSearch& search = {});

}  // namespace mrf::core
