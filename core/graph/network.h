// The one place that turns scopes into adjacency: each variable's factors, its neighbours, and its colour.
//
// The lists are Boost.Graph's compressed sparse rows, and only network.cc pays for compiling that. Each is built in
// time that is linear in the variables and in the pairs that share a scope.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::core {

using Edge = std::pair<uint32_t, uint32_t>;

// A number from 0 for each variable.
struct Partition {
  uint32_t count = 0;
  std::vector<uint32_t> part_of;
};

// A list of numbers for each node. It is constant, and its copies share their memory.
class Adjacency {
 public:
  // A node's list is columns[starts[node]] up to columns[starts[node + 1]].
  Adjacency(std::vector<size_t> starts, std::vector<uint32_t> columns);

  uint32_t node_count() const { return node_count_; }
  size_t arc_count() const { return starts_[node_count_]; }
  std::span<const uint32_t> operator[](uint32_t node) const {
    return {columns_ + starts_[node], columns_ + starts_[size_t{node} + 1]};
  }

  // The subgraph on `nodes`, which are numbered anew in that order. Each list keeps its order.
  Adjacency induced(std::span<const uint32_t> nodes) const;

 private:
  friend class Network;
  struct Storage;

  std::shared_ptr<const Storage> storage_;
  uint32_t node_count_;
  const size_t* starts_;  // These point into the storage.
  const uint32_t* columns_;
};

class Incidence {
 public:
  explicit Incidence(const Graph& graph);

  // Those whose scopes hold it, in ascending order.
  std::span<const uint32_t> factors_of(uint32_t variable) const { return factors_[variable]; }

 private:
  Adjacency factors_;
};

// Joins two variables when some scope holds both.
class Network {
 public:
  explicit Network(const Graph& graph) : Network(graph, Incidence(graph)) {}
  Network(const Graph& graph, const Incidence& incidence);

  uint32_t variable_count() const { return neighbours_.node_count(); }
  size_t edge_count() const { return neighbours_.arc_count() / 2; }

  // The Markov blanket, sorted.
  std::span<const uint32_t> neighbours(uint32_t variable) const { return neighbours_[variable]; }

  Partition components() const;

  // Neighbours differ in colour, so the variables of one colour are independent given the rest.
  Partition colouring() const;

  // Whether every path from `first` to `second` passes through `given`.
  bool separated(Scope first, Scope second, Scope given) const;

  // Each sorted. There can be exponentially many, so it gives up, with nothing, after about `effort` steps.
  std::optional<std::vector<std::vector<uint32_t>>> maximal_cliques(uint64_t effort) const;

 private:
  Adjacency neighbours_;  // Each edge is two arcs.
};

// The network as exact inference sees it, in which a variable with one state is joined to nothing. A variable's
// neighbours are in the order in which the scopes first name them.
Adjacency effective_neighbours(const Graph& graph);

// The same, if it is made of paths and cycles of pairwise factors. If not, it stops at the first factor that shows it.
enum class NotPaths { kWideFactor, kThirdNeighbour };
std::variant<Adjacency, NotPaths> path_neighbours(const Graph& graph);

// The edges of a spanning forest of the greatest weight, as positions in `edges`.
std::vector<size_t> maximum_spanning_forest(uint32_t variable_count, std::span<const Edge> edges,
                                            std::span<const double> weights);

// The variables along one directed cycle, or none.
std::vector<uint32_t> find_directed_cycle(uint32_t variable_count, std::span<const Edge> arcs);

// Two nodes share a part when each can be reached from the other.
Partition strong_components(uint32_t node_count, std::span<const Edge> arcs);

}  // namespace mrf::core
