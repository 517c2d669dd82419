#include "core/elimination/order.h"

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "core/elimination/edge_sets.h"
#include "core/elimination/effort.h"
#include "core/elimination/interactions.h"
#include "core/elimination/min_fill.h"
#include "core/elimination/sweep.h"
#include "core/random.h"

namespace mrf::core {
namespace {

constexpr uint32_t kMostDenseVertices = 4096;

// Moves the vertices of `part` out of the graph, and onto the end of the order.
void settle(const Order& part, Interactions& graph, Order& order) {
  if (part.variables.empty()) return;
  std::vector<bool> settled(graph.size());
  for (const uint32_t v : part.variables) {
    order.variables.push_back(graph[v].variable);
    settled[v] = true;
  }
  order.width = std::max(order.width, part.width);
  order.largest = std::max(order.largest, part.largest);
  order.cost = std::min(order.cost + part.cost, 1e300);

  std::vector<uint32_t> rest;
  for (uint32_t v = 0; v < graph.size(); ++v) {
    if (!settled[v]) rest.push_back(v);
  }
  graph = graph.induced(rest);
}

// Eliminates vertices with at most one neighbour, for as long as there are any. That is the whole of a tree.
Order peel_leaves(const Interactions& graph) {
  constexpr uint32_t kPeeled = UINT32_MAX;
  std::vector<uint32_t> degrees(graph.size());
  for (uint32_t v = 0; v < graph.size(); ++v) degrees[v] = static_cast<uint32_t>(graph.neighbours(v).size());
  Order order;
  for (uint32_t first = 0; first < graph.size(); ++first) {
    for (uint32_t v = first; v <= first && degrees[v] <= 1 && !graph[v].late;) {
      const Scope around = graph.neighbours(v);
      const auto stem = std::find_if(around.begin(), around.end(), [&](uint32_t u) { return degrees[u] != kPeeled; });
      const double states = graph[v].cardinality;
      order.append(v, degrees[v], stem == around.end() ? states : states * graph[*stem].cardinality);
      degrees[v] = kPeeled;
      if (stem == around.end()) break;
      v = *stem;
      --degrees[v];
    }
  }
  return order;
}

// Whether some subgraph gives each of its vertices too many neighbours. Whichever goes first makes a hopeless clique.
bool has_hopeless_core(const Interactions& graph, double hopeless_cost) {
  const auto too_many = static_cast<size_t>(std::log2(std::max(hopeless_cost, 2.0))) + 1;
  std::vector<size_t> degrees(graph.size());
  std::vector<uint32_t> removed;
  for (uint32_t v = 0; v < graph.size(); ++v) {
    degrees[v] = graph.neighbours(v).size();
    if (degrees[v] < too_many) removed.push_back(v);
  }
  for (size_t i = 0; i < removed.size() && removed.size() < graph.size(); ++i) {
    for (const uint32_t other : graph.neighbours(removed[i])) {
      if (degrees[other]-- == too_many) removed.push_back(other);
    }
  }
  return removed.size() < graph.size();
}

// A sweep does best from the rim.
Order sweep_from_afar(const Interactions& graph, uint32_t vertex, Effort& effort) {
  effort.spend(80 * size_t{graph.size()} + 10 * graph.arc_count());
  return sweep_order(graph, graph.ball(vertex, graph.size()).back());
}

FillRule rule_for(size_t attempt, Random& random) {
  if (attempt < 2) return {.noise = 0, .per_neighbour = 0.01F, .relative = attempt == 1};
  constexpr std::array kNoises = {0.05F, 0.2F, 0.5F, 1.0F};
  constexpr std::array kPerNeighbour = {0.0F, 0.0F, 0.2F, 1.0F};
  return {kNoises[random.below(4)], kPerNeighbour[random.below(4)], random.below(2) == 0};
}

// Of two orders that cost about the same, the one with smaller tables is the better.
double burden(const Order& order) { return order.cost + 2 * order.largest; }

// What one of the searchers has to itself.
struct alignas(64) Searcher {
  Random random;
  size_t attempt = 0;  // The number of its next, among those of all.
  Order best;
};

// Rounds of growing length. In each, the searchers set out to beat the best order so far, and meet only at its end.
template <class Edges>
Order best_of_attempts(const Interactions& graph, const OrderSearch& search, Effort& effort) {
  Order best = sweep_from_afar(graph, 0, effort);
  bool uniform = true;
  for (uint32_t v = 0; v < graph.size(); ++v) uniform &= graph[v].cardinality == graph[0].cardinality;
  const MinFill<Edges> plain(graph, false, effort);
  const auto weighted = uniform ? std::nullopt : std::make_optional<MinFill<Edges>>(graph, true, effort);

  const auto try_order = [&](Searcher& searcher, Effort& own) {
    const size_t attempt = std::exchange(searcher.attempt, searcher.attempt + kSearchers);
    const FillRule rule = rule_for(attempt, searcher.random);
    const double ceiling = std::min(searcher.best.cost, search.hopeless_cost);
    std::optional<Order> order =
        MinFill(weighted && attempt % 3 != 2 ? *weighted : plain).eliminate_all(rule, searcher.random, ceiling, own);
    if (!order && attempt % 8 >= 6) order = sweep_from_afar(graph, searcher.random.below(graph.size()), own);
    if (order && burden(*order) < burden(searcher.best)) searcher.best = std::move(*order);
  };
  const auto may_go_on = [&](const Searcher& searcher) {
    return static_cast<double>(searcher.attempt) < (best.cost >= search.hopeless_cost ? 4 : most_tries(best.width));
  };
  const auto effort_left = [&] {
    return std::min(search.most_effort, search.effort_per_cost * best.cost) - effort.spent();
  };

  std::array<Searcher, kSearchers> searchers;
  for (size_t i = 0; i < kSearchers; ++i) searchers[i] = {Random(0, i), i, {}};
  double share = 0;  // Of the effort, for each searcher in this round.
  do {
    effort.spend_side_by_side([&](size_t i, Effort& own) {
      searchers[i].best = best;
      do {
        try_order(searchers[i], own);
      } while (own.spent() < share && may_go_on(searchers[i]));
    });
    for (Searcher& searcher : searchers) {
      if (burden(searcher.best) < burden(best)) best = std::move(searcher.best);
    }
    share = std::min(effort_left(), effort.spent() / 2) / kSearchers;
  } while (share > 0 && may_go_on(searchers[0]));
  return best;
}

// No graph is easier than a part of it, so a hard neighbourhood spares the search of a huge graph.
bool has_hopeless_part(const Interactions& graph, const OrderSearch& search, Effort& effort) {
  if (graph.size() <= 8 * kMostDenseVertices) return false;
  const Interactions part = graph.induced(graph.ball(graph.size() / 2, 4 * kMostDenseVertices));
  const OrderSearch brief = {.most_effort = 0, .hopeless_cost = search.hopeless_cost};
  return best_of_attempts<SparseEdges>(part, brief, effort).cost >= search.hopeless_cost;
}

}  // namespace

Order find_order(const Graph& graph, const OrderSearch& search) {
  Effort effort(search.context);
  Interactions rest(graph, search.last);
  Order order;
  order.variables.reserve(graph.variable_count);
  const auto is_small = [&] { return rest.size() <= kMostDenseVertices; };

  settle(peel_leaves(rest), rest, order);
  if (rest.size() == 0) return order;
  if (has_hopeless_core(rest, search.hopeless_cost) || has_hopeless_part(rest, search, effort)) {
    settle(sweep_order(rest, 0), rest, order);
    return order;
  }
  settle(is_small() ? MinFill<DenseEdges>(rest, false, effort).eliminate_simplicial()
                    : MinFill<SparseEdges>(rest, false, effort).eliminate_simplicial(),
         rest, order);
  if (rest.size() == 0) return order;
  settle(is_small() ? best_of_attempts<DenseEdges>(rest, search, effort)
                    : best_of_attempts<SparseEdges>(rest, search, effort),
         rest, order);
  return order;
}

}  // namespace mrf::core
