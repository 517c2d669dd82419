// The induced network, on Boost.Graph. Only network.cc pays for compiling it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::core {

using Edge = std::pair<uint32_t, uint32_t>;

// A number from 0 for each variable.
struct Partition {
  uint32_t count = 0;
  std::vector<uint32_t> part_of;
};

// Joins two variables when some scope holds both.
class Network {
 public:
  explicit Network(const Graph& graph);
  Network(uint32_t variable_count, std::span<const Edge> edges);

  uint32_t variable_count() const;
  size_t edge_count() const;

  // The Markov blanket, sorted.
  std::span<const uint32_t> neighbours(uint32_t variable) const;

  Partition components() const;

  // Neighbours differ in colour, so the variables of one colour are independent given the rest.
  Partition colouring() const;

  // Whether every path from `first` to `second` passes through `given`.
  bool separated(Scope first, Scope second, Scope given) const;

  // Each sorted. There can be exponentially many, so it gives up, with nothing, after about `effort` steps.
  std::optional<std::vector<std::vector<uint32_t>>> maximal_cliques(uint64_t effort) const;

 private:
  struct Adjacency;
  std::shared_ptr<const Adjacency> adjacency_;
};

// The edges of a spanning forest of the greatest weight, as positions in `edges`.
std::vector<size_t> maximum_spanning_forest(uint32_t variable_count, std::span<const Edge> edges,
                                            std::span<const double> weights);

// The variables along one directed cycle, or none.
std::vector<uint32_t> find_directed_cycle(uint32_t variable_count, std::span<const Edge> arcs);

// Two nodes share a part when each can be reached from the other.
Partition strong_components(uint32_t node_count, std::span<const Edge> arcs);

}  // namespace mrf::core
