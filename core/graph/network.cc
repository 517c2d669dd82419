#include "core/graph/network.h"

#include <boost/pending/disjoint_sets.hpp>
// That one must come first: the compressed rows declare a `get` that would hide the one it calls.
#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/sequential_vertex_coloring.hpp>
#include <boost/graph/strong_components.hpp>
#include <iterator>
#include <numeric>

namespace mrf::core {
namespace {

using Digraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                   boost::no_property, uint32_t, size_t>;
using Variables = std::vector<uint32_t>;

constexpr uint32_t kNone = UINT32_MAX;

template <class T>
auto by_node(std::vector<T>& values) {
  return boost::make_iterator_property_map(values.begin(), boost::typed_identity_property_map<uint32_t>());
}

// Lists, for each of `count` numbers, the rows that hold it, in ascending order. It is a counting sort.
template <class RowOf>
Adjacency transpose(uint32_t row_count, const RowOf& row_of, uint32_t count) {
  std::vector<size_t> starts(size_t{count} + 2);
  for (uint32_t row = 0; row < row_count; ++row) {
    for (const size_t number : row_of(row)) ++starts[number + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Variables rows(starts.back());
  for (uint32_t row = 0; row < row_count; ++row) {
    for (const size_t number : row_of(row)) rows[starts[number + 1]++] = row;
  }
  starts.pop_back();
  return {std::move(starts), std::move(rows)};
}

// Joins the variables that have at least `least_states`. Each list is in the order in which the scopes name them.
Adjacency neighbours_in_scope_order(const Graph& graph, const Incidence& incidence, uint32_t least_states) {
  std::vector<size_t> starts(size_t{graph.variable_count} + 1);
  Variables neighbours;
  neighbours.reserve(graph.scope_starts[graph.factor_count]);  // Enough for a pairwise model.
  Variables last_seen_from(graph.variable_count, kNone);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    last_seen_from[variable] = variable;
    const bool joins = graph.cardinalities[variable] >= least_states;
    for (const uint32_t factor : joins ? incidence.factors_of(variable) : Scope()) {
      for (const uint32_t other : graph.scope(factor)) {
        const bool is_new = std::exchange(last_seen_from[other], variable) != variable;
        if (is_new && graph.cardinalities[other] >= least_states) neighbours.push_back(other);
      }
    }
    starts[size_t{variable} + 1] = neighbours.size();
  }
  return {std::move(starts), std::move(neighbours)};
}

// An undirected graph is its own transpose, so transposing it only sorts its lists.
Adjacency with_sorted_lists(const Adjacency& undirected) {
  const auto row_of = [&](uint32_t node) { return undirected[node]; };
  return transpose(undirected.node_count(), row_of, undirected.node_count());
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

struct Adjacency::Storage {
  Digraph graph;
};

// Boost's constructors all want a list of edges, and its accessors hide the starts, so this goes to its arrays.
Adjacency::Adjacency(std::vector<size_t> starts, Variables columns)
    : node_count_(static_cast<uint32_t>(starts.size() - 1)), starts_(starts.data()), columns_(columns.data()) {
  auto storage = std::make_shared<Storage>();
  storage->graph.m_forward.m_rowstart.swap(starts);
  storage->graph.m_forward.m_column.swap(columns);
  storage_ = std::move(storage);
}

Adjacency Adjacency::induced(std::span<const uint32_t> nodes) const {
  Variables numbers(node_count_, kNone);
  size_t most_arcs = 0;
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    numbers[nodes[i]] = i;
    most_arcs += (*this)[nodes[i]].size();
  }
  std::vector<size_t> starts(nodes.size() + 1);
  Variables columns;
  columns.reserve(most_arcs);
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const uint32_t other : (*this)[nodes[i]]) {
      if (numbers[other] != kNone) columns.push_back(numbers[other]);
    }
    starts[i + 1] = columns.size();
  }
  return {std::move(starts), std::move(columns)};
}

Incidence::Incidence(const Graph& graph)
    : factors_(transpose(
          graph.factor_count, [&](uint32_t factor) { return graph.scope(factor); }, graph.variable_count)) {}

Adjacency effective_neighbours(const Graph& graph) { return neighbours_in_scope_order(graph, Incidence(graph), 2); }

// With room for two neighbours of each variable, one pass needs no incidence and may stop anywhere.
std::variant<Adjacency, NotPaths> path_neighbours(const Graph& graph) {
  Variables neighbours(2 * size_t{graph.variable_count}, kNone);
  const auto join = [&](size_t variable, uint32_t other) {
    uint32_t* place = &neighbours[2 * variable];
    if (*place != kNone && *place != other) ++place;
    if (*place == kNone) *place = other;
    return *place == other;
  };
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    uint32_t first = kNone;
    uint32_t second = kNone;
    for (const uint32_t variable : graph.scope(factor)) {
      if (graph.cardinalities[variable] == 1) continue;
      if (second != kNone) return NotPaths::kWideFactor;
      second = std::exchange(first, variable);
    }
    if (second != kNone && !(join(first, second) && join(second, first))) return NotPaths::kThirdNeighbour;
  }

  std::vector<size_t> starts(size_t{graph.variable_count} + 1);
  size_t end = 0;
  for (size_t variable = 0; variable < graph.variable_count; ++variable) {
    for (const uint32_t other : {neighbours[2 * variable], neighbours[2 * variable + 1]}) {
      if (other != kNone) neighbours[end++] = other;
    }
    starts[variable + 1] = end;
  }
  neighbours.resize(end);
  return Adjacency(std::move(starts), std::move(neighbours));
}

Network::Network(const Graph& graph, const Incidence& incidence)
    : neighbours_(with_sorted_lists(neighbours_in_scope_order(graph, incidence, 1))) {}

Partition Network::components() const { return strong_components_of(neighbours_.storage_->graph); }

Partition Network::colouring() const {
  Partition colours{.part_of = Variables(variable_count())};
  if (variable_count() > 0)
    colours.count = boost::sequential_vertex_coloring(neighbours_.storage_->graph, by_node(colours.part_of));
  return colours;
}

bool Network::separated(Scope first, Scope second, Scope given) const {
  enum Mark : uint8_t { kUnreached, kReached, kGiven };
  std::vector<Mark> marks(variable_count(), kUnreached);
  for (const uint32_t variable : given) marks[variable] = kGiven;
  for (Variables pending(first.begin(), first.end()); !pending.empty();) {
    const uint32_t variable = pending.back();
    pending.pop_back();
    if (marks[variable] != kUnreached) continue;
    marks[variable] = kReached;
    for (const uint32_t other : neighbours(variable)) pending.push_back(other);
  }
  return std::none_of(second.begin(), second.end(), [&](uint32_t variable) { return marks[variable] == kReached; });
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

// Kruskal's algorithm, with ties broken by position, so that the forest is the same everywhere.
std::vector<size_t> maximum_spanning_forest(uint32_t variable_count, std::span<const Edge> edges,
                                            std::span<const double> weights) {
  std::vector<size_t> by_rank(edges.size());
  std::iota(by_rank.begin(), by_rank.end(), 0);
  std::stable_sort(by_rank.begin(), by_rank.end(), [&](size_t a, size_t b) { return weights[a] > weights[b]; });
  boost::disjoint_sets_with_storage<> trees(variable_count);
  std::vector<size_t> forest;
  for (const size_t position : by_rank) {
    const size_t first = trees.find_set(size_t{edges[position].first});
    const size_t second = trees.find_set(size_t{edges[position].second});
    if (first == second) continue;
    trees.link(first, second);
    forest.push_back(position);
  }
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
  return strong_components_of(Digraph(boost::edges_are_unsorted_multi_pass, arcs.begin(), arcs.end(), node_count));
}

}  // namespace mrf::core
