#include "core/graph/network.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/random.h"
#include "tests/support/cases.h"
#include "tests/support/oracle.h"

namespace mrf::core {
namespace {

using testing::ElementsAre;
using Variables = std::vector<uint32_t>;

Variables listed(Scope list) { return {list.begin(), list.end()}; }

bool holds(Scope list, uint32_t number) { return std::count(list.begin(), list.end(), number) > 0; }

FactorGraph pairwise_graph(uint32_t variable_count, const std::vector<Edge>& edges) {
  FactorGraph structure;
  for (uint32_t variable = 0; variable < variable_count; ++variable) structure.add_variable(2);
  for (const auto& [a, b] : edges) structure.add_factor(Variables{a, b});
  return structure;
}

// In the order in which the scopes name them.
Variables slow_neighbours(const Graph& graph, uint32_t variable, uint32_t least_states) {
  Variables found;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (!holds(graph.scope(factor), variable)) continue;
    for (const uint32_t other : graph.scope(factor)) {
      const bool joined = std::min(graph.cardinalities[variable], graph.cardinalities[other]) >= least_states;
      if (joined && other != variable && !holds(found, other)) found.push_back(other);
    }
  }
  return found;
}

// What the shortest run of factors from the first that is not paths and cycles has wrong.
std::optional<NotPaths> slow_first_fault(const Graph& graph) {
  Graph head = graph;
  for (head.factor_count = 1; head.factor_count <= graph.factor_count; ++head.factor_count) {
    const Scope scope = graph.scope(head.factor_count - 1);
    const auto has_choice = [&](uint32_t variable) { return graph.cardinalities[variable] > 1; };
    if (std::count_if(scope.begin(), scope.end(), has_choice) > 2) return NotPaths::kWideFactor;
    for (const uint32_t variable : scope) {
      if (slow_neighbours(head, variable, 2).size() > 2) return NotPaths::kThirdNeighbour;
    }
  }
  return std::nullopt;
}

TEST(Network, ListsAgreeWithASearchOfEveryScope) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const test::Case model = test::random_case(seed);
    const Graph graph = model.graph();
    const Incidence incidence(graph);
    const Network network(graph);
    const Adjacency effective = effective_neighbours(graph);
    size_t arcs = 0;
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      Variables factors;
      for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
        if (holds(graph.scope(factor), variable)) factors.push_back(factor);
      }
      EXPECT_EQ(listed(incidence.factors_of(variable)), factors);
      EXPECT_EQ(listed(effective[variable]), slow_neighbours(graph, variable, 2));
      Variables blanket = slow_neighbours(graph, variable, 1);
      std::sort(blanket.begin(), blanket.end());
      EXPECT_EQ(listed(network.neighbours(variable)), blanket);
      arcs += blanket.size();
    }
    EXPECT_EQ(network.variable_count(), graph.variable_count);
    EXPECT_EQ(2 * network.edge_count(), arcs);
  }
}

TEST(Network, PathsAreListedOrRefusedAtTheFirstFault) {
  std::map<std::optional<NotPaths>, int> outcomes;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    const test::Case model = test::random_case(seed, {.shape = static_cast<conformance::Shape>(seed % 3)});
    const Graph graph = model.graph();
    const std::optional<NotPaths> fault = slow_first_fault(graph);
    ++outcomes[fault];
    const auto found = path_neighbours(graph);
    ASSERT_EQ(std::holds_alternative<NotPaths>(found), fault.has_value());
    if (fault) {
      EXPECT_EQ(std::get<NotPaths>(found), *fault);
      continue;
    }
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      EXPECT_EQ(listed(std::get<Adjacency>(found)[variable]), slow_neighbours(graph, variable, 2));
    }
  }
  EXPECT_EQ(outcomes.size(), 3);
}

TEST(Network, AnInducedSubgraphIsRenumberedAndOutlivesItsSource) {
  const Adjacency part = effective_neighbours(pairwise_graph(5, {{0, 4}, {0, 1}, {0, 2}, {2, 4}, {1, 3}}).view())
                             .induced(Variables{2, 0, 4, 3});
  EXPECT_EQ(part.node_count(), 4);
  EXPECT_EQ(part.arc_count(), 6);
  EXPECT_THAT(listed(part[0]), ElementsAre(1, 2));
  EXPECT_THAT(listed(part[1]), ElementsAre(2, 0));
  EXPECT_THAT(listed(part[2]), ElementsAre(1, 0));
  EXPECT_THAT(listed(part[3]), testing::IsEmpty());
}

TEST(Network, MayHaveNoVariables) {
  const FactorGraph nothing;
  const Network network(nothing.view());
  EXPECT_EQ(network.edge_count(), 0);
  EXPECT_EQ(network.components().count, 0);
  EXPECT_EQ(network.colouring().count, 0);
  EXPECT_EQ(std::get<Adjacency>(path_neighbours(nothing.view())).induced({}).node_count(), 0);
}

TEST(Network, StudentsFormACycle) {
  const Network network(test::students().graph());
  EXPECT_EQ(network.edge_count(), 4);
  EXPECT_THAT(listed(network.neighbours(0)), ElementsAre(1, 3));
  EXPECT_EQ(network.components().count, 1);
  EXPECT_EQ(network.colouring().count, 2);
  EXPECT_TRUE(network.separated(Variables{0}, Variables{2}, Variables{1, 3}));
  EXPECT_FALSE(network.separated(Variables{0}, Variables{2}, Variables{1}));
}

TEST(Network, SeparatedVariablesAreIndependent) {
  int separations = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const test::Case model = test::random_case(seed);
    const Graph graph = model.graph();
    Variables given;
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      if (model.evidence[variable] != MRF_UNOBSERVED) given.push_back(variable);
    }
    if (!Network(graph).separated(Variables{0}, Variables{1}, given)) continue;
    ++separations;
    const test::Reply right = test::brute_force(model, {.joints = {{0, 1}}});
    EXPECT_NEAR(right.joints[0], right.marginals[0] * right.marginals[graph.state_starts[1]], 1e-12);
  }
  EXPECT_GT(separations, 20);
}

TEST(Network, CliquesAndColoursAgreeWithTheirDefinitions) {
  constexpr uint32_t kCount = 8;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    std::vector<Edge> edges;
    std::array<uint32_t, kCount> near{};
    for (uint32_t a = 0; a < kCount; ++a) {
      near[a] |= 1U << a;
      for (uint32_t b = 0; b < a; ++b) {
        if (random.below(100) >= seed) continue;
        edges.emplace_back(a, b);
        near[a] |= 1U << b;
        near[b] |= 1U << a;
      }
    }
    std::vector<Variables> cliques;
    for (uint32_t set = 1; set < 1U << kCount; ++set) {
      uint32_t near_all = UINT32_MAX;
      Variables members;
      for (uint32_t rest = set; rest != 0; rest &= rest - 1) {
        members.push_back(std::countr_zero(rest));
        near_all &= near[members.back()];
      }
      if (near_all == set) cliques.push_back(members);
    }
    const Network network(pairwise_graph(kCount, edges).view());
    EXPECT_THAT(*network.maximal_cliques(1'000'000), testing::UnorderedElementsAreArray(cliques));
    const Partition colours = network.colouring();
    for (const auto& [a, b] : edges) EXPECT_NE(colours.part_of[a], colours.part_of[b]);
  }
}

TEST(Network, CliqueSearchGivesUp) {
  EXPECT_FALSE(Network(test::grid_case(1, 9, 9, 2, 1).graph()).maximal_cliques(50));
}

TEST(Network, SpanningForestDropsTheLightestEdgeOfACycle) {
  const std::vector<Edge> edges = {{0, 1}, {1, 2}, {0, 2}, {3, 4}};
  EXPECT_THAT(maximum_spanning_forest(5, edges, std::vector{3.0, 1.0, 2.0, 0.0}), ElementsAre(0, 2, 3));
}

TEST(Network, FindsADirectedCycle) {
  EXPECT_THAT(find_directed_cycle(3, std::vector<Edge>{{0, 1}, {1, 2}, {0, 2}}), testing::IsEmpty());
  EXPECT_THAT(find_directed_cycle(5, std::vector<Edge>{{0, 1}, {1, 2}, {2, 3}, {3, 1}, {3, 4}}), ElementsAre(1, 2, 3));
  EXPECT_THAT(find_directed_cycle(2, std::vector<Edge>{{1, 1}}), ElementsAre(1));
}

}  // namespace
}  // namespace mrf::core
