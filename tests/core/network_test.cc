#include "core/graph/network.h"

#include <gmock/gmock.h>

#include <bit>

#include "core/random.h"
#include "tests/support/cases.h"
#include "tests/support/oracle.h"

namespace mrf::core {
namespace {

using testing::ElementsAre;
using Variables = std::vector<uint32_t>;

TEST(Network, StudentsFormACycle) {
  const Network network(test::students().graph());
  EXPECT_EQ(network.edge_count(), 4);
  EXPECT_THAT(Variables(network.neighbours(0).begin(), network.neighbours(0).end()), ElementsAre(1, 3));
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
    const Network network(kCount, edges);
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
