#include "core/graph/network.h"

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/kruskal_min_spanning_tree.hpp>
#include <boost/graph/sequential_vertex_coloring.hpp>
#include <boost/graph/strong_components.hpp>
#include <iterator>
#include <numeric>

namespace mrf::core {
namespace {

using Digraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                   boost::no_property, uint32_t, size_t>;
using Variables = std::vector<uint32_t>;

Digraph digraph(uint32_t node_count, std::span<const Edge> arcs) {
  return {boost::edges_are_unsorted_multi_pass, arcs.begin(), arcs.end(), node_count};
}

template <class T>
auto by_node(std::vector<T>& values) {
  return boost::make_iterator_property_map(values.begin(), boost::typed_identity_property_map<uint32_t>());
}

std::vector<Edge> edges_of(const Graph& graph) {
  std::vector<Edge> edges;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    for (size_t i = 0; i < scope.size(); ++i) {
      for (size_t j = 0; j < i; ++j) edges.emplace_back(scope[j], scope[i]);
    }
  }
  return edges;
}

Partition strong_components_of(const Digraph& graph) {
  Partition parts{.part_of = Variables(num_vertices(graph))};
  parts.count = boost::strong_components(graph, by_node(parts.part_of));
  return parts;
}

// Bron and Kerbosch's search with a pivot. Boost's has none, and takes exponential time on a single large clique.
struct CliqueSearch {
  const Network& network;
  uint64_t effort;
  Variables clique = {};
  std::vector<Variables> found = {};

  Variables adjacent(const Variables& set, uint32_t variable) {
    const Scope neighbours = network.neighbours(variable);
    Variables both;
    std::copy_if(set.begin(), set.end(), std::back_inserter(both),
                 [&](uint32_t other) { return std::binary_search(neighbours.begin(), neighbours.end(), other); });
    effort -= std::min<uint64_t>(effort, set.size() + 1);
    return both;
  }

  // Finds the maximal cliques that add `variable` and some of `candidates` to the clique, and none of `excluded`.
  void grow(uint32_t variable, Variables candidates, Variables excluded) {
    clique.push_back(variable);
    if (candidates.empty() && excluded.empty()) {
      found.push_back(clique);
      std::sort(found.back().begin(), found.back().end());
    }
    Variables covered;
    for (const Variables* set : {&excluded, &candidates}) {
      for (size_t i = 0; i < set->size() && covered.size() + 1 < candidates.size() && effort > 0; ++i) {
        if (Variables near = adjacent(candidates, (*set)[i]); near.size() > covered.size()) covered = std::move(near);
      }
    }
    for (const uint32_t next : Variables(candidates)) {
      if (effort == 0) break;
      if (std::binary_search(covered.begin(), covered.end(), next)) continue;
      grow(next, adjacent(candidates, next), adjacent(excluded, next));
      std::erase(candidates, next);
      excluded.push_back(next);
    }
    clique.pop_back();
  }
};

}  // namespace

// Each edge is stored as two arcs.
struct Network::Adjacency {
  Digraph graph;
};

Network::Network(const Graph& graph) : Network(graph.variable_count, edges_of(graph)) {}

Network::Network(uint32_t variable_count, std::span<const Edge> edges) {
  std::vector<Edge> arcs(edges.begin(), edges.end());
  for (const auto& [a, b] : edges) arcs.emplace_back(b, a);
  std::sort(arcs.begin(), arcs.end());
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
  adjacency_ = std::make_shared<Adjacency>(
      Adjacency{Digraph(boost::edges_are_sorted, arcs.begin(), arcs.end(), variable_count, arcs.size())});
}

uint32_t Network::variable_count() const { return num_vertices(adjacency_->graph); }

size_t Network::edge_count() const { return num_edges(adjacency_->graph) / 2; }

std::span<const uint32_t> Network::neighbours(uint32_t variable) const {
  const auto [begin, end] = adjacent_vertices(variable, adjacency_->graph);
  return {begin, end};
}

Partition Network::components() const { return strong_components_of(adjacency_->graph); }

Partition Network::colouring() const {
  Partition colours{.part_of = Variables(variable_count())};
  if (variable_count() > 0)
    colours.count = boost::sequential_vertex_coloring(adjacency_->graph, by_node(colours.part_of));
  return colours;
}

bool Network::separated(Scope first, Scope second, Scope given) const {
  std::vector<boost::default_color_type> colours(variable_count(), boost::white_color);
  for (const uint32_t variable : given) colours[variable] = boost::black_color;
  const auto unvisited = colours;
  for (const uint32_t variable : first) {
    if (colours[variable] != boost::white_color) continue;
    boost::queue<uint32_t> queue;
    boost::breadth_first_visit(adjacency_->graph, variable, queue, boost::default_bfs_visitor(), by_node(colours));
  }
  return std::all_of(second.begin(), second.end(), [&](uint32_t v) { return colours[v] == unvisited[v]; });
}

std::optional<std::vector<Variables>> Network::maximal_cliques(uint64_t effort) const {
  // Starting each clique from its variable of least degree keeps a hub from making the search quadratic.
  const auto rank = [&](uint32_t variable) { return std::pair(neighbours(variable).size(), variable); };
  CliqueSearch search{*this, effort};
  for (uint32_t variable = 0; variable < variable_count(); ++variable) {
    Variables later;
    Variables earlier;
    for (const uint32_t other : neighbours(variable)) (rank(other) > rank(variable) ? later : earlier).push_back(other);
    search.grow(variable, std::move(later), std::move(earlier));
    if (search.effort == 0) return std::nullopt;
  }
  std::sort(search.found.begin(), search.found.end());
  return search.found;
}

// An edge's cost is its rank, with ties broken by position, so that the forest is the same everywhere.
std::vector<size_t> maximum_spanning_forest(uint32_t variable_count, std::span<const Edge> edges,
                                            std::span<const double> weights) {
  std::vector<size_t> by_rank(edges.size());
  std::iota(by_rank.begin(), by_rank.end(), 0);
  std::stable_sort(by_rank.begin(), by_rank.end(), [&](size_t a, size_t b) { return weights[a] > weights[b]; });
  std::vector<size_t> ranks(edges.size());
  for (size_t rank = 0; rank < by_rank.size(); ++rank) ranks[by_rank[rank]] = rank;

  using Ranked = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, size_t>;
  const Ranked graph(boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(), ranks.begin(), variable_count);
  std::vector<Ranked::edge_descriptor> chosen;
  boost::kruskal_minimum_spanning_tree(graph, std::back_inserter(chosen),
                                       boost::weight_map(get(boost::edge_bundle, graph)));
  std::vector<size_t> forest;
  forest.reserve(chosen.size());
  for (const auto& edge : chosen) forest.push_back(by_rank[graph[edge]]);
  return forest;
}

// Every node on a cycle has a successor in its own strong component, so a walk along those comes back on itself.
std::vector<uint32_t> find_directed_cycle(uint32_t variable_count, std::span<const Edge> arcs) {
  const Partition parts = strong_components(variable_count, arcs);
  std::vector<std::optional<uint32_t>> successor(variable_count);
  for (const auto& [from, to] : arcs) {
    if (parts.part_of[from] == parts.part_of[to]) successor[from] = to;
  }
  const auto start = std::find_if(successor.begin(), successor.end(), [](auto next) { return next.has_value(); });
  if (start == successor.end()) return {};
  Variables walk;
  std::vector<bool> seen(variable_count);
  uint32_t node = start - successor.begin();
  for (; !seen[node]; node = *successor[node]) {
    seen[node] = true;
    walk.push_back(node);
  }
  return {std::find(walk.begin(), walk.end(), node), walk.end()};
}

Partition strong_components(uint32_t node_count, std::span<const Edge> arcs) {
  return strong_components_of(digraph(node_count, arcs));
}

}  // namespace mrf::core
