#include "core/elimination/order.h"

#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "core/graph/factor_graph.h"
#include "core/random.h"
#include "tests/support/cases.h"

namespace mrf::core {
namespace {

// The figures of an order, by the definition.
Order replay(const Graph& graph, const std::vector<uint32_t>& variables) {
  std::vector<std::set<uint32_t>> around(graph.variable_count);
  const auto join_all = [&](const auto& clique) {
    for (const uint32_t a : clique) {
      for (const uint32_t b : clique) {
        if (a != b && graph.cardinalities[a] > 1 && graph.cardinalities[b] > 1) around[a].insert(b);
      }
    }
  };
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) join_all(graph.scope(factor));
  Order order;
  for (const uint32_t variable : variables) {
    double entries = graph.cardinalities[variable];
    for (const uint32_t other : around[variable]) {
      entries *= graph.cardinalities[other];
      around[other].erase(variable);
    }
    join_all(around[variable]);
    order.append(variable, around[variable].size(), entries);
  }
  return order;
}

FactorGraph binary_variables(uint32_t count) {
  FactorGraph structure;
  for (uint32_t i = 0; i < count; ++i) structure.add_variable(2);
  return structure;
}

TEST(Order, HoldsEachVariableOnceAndBoundsItsCliques) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const test::Case model = test::random_case(seed, {}, 40);
    const Graph graph = model.graph();
    const std::vector<uint32_t> last = seed % 2 == 0 ? std::vector<uint32_t>{} : std::vector<uint32_t>{0, 1};
    const Order order = find_order(graph, {.last = last});
    ASSERT_EQ(order.variables.size(), graph.variable_count);
    ASSERT_EQ(std::set(order.variables.begin(), order.variables.end()).size(), graph.variable_count);
    EXPECT_TRUE(std::is_permutation(last.begin(), last.end(), order.variables.end() - last.size()));
    const Order truth = replay(graph, order.variables);
    EXPECT_GE(order.width, truth.width);
    EXPECT_GE(order.cost, truth.cost);
    if (last.empty()) {
      EXPECT_EQ(order.cost, truth.cost);
    }
  }
}

TEST(Order, FindsTheWidthOfAGrid) {
  EXPECT_EQ(find_order(test::grid_case(1, 20, 20, 2, 1).graph()).width, 20);
  EXPECT_EQ(find_order(test::grid_case(1, 2000, 4, 2, 1).graph()).width, 4);
  EXPECT_EQ(find_order(test::grid_case(1, 1, 50, 2, 1).graph()).width, 1);
}

TEST(Order, CopesWithHubs) {
  constexpr uint32_t kRim = 30'000;
  FactorGraph wheel = binary_variables(kRim + 2);
  for (uint32_t v = 0; v < kRim; ++v) {
    for (const uint32_t other : {kRim, kRim + 1, (v + 1) % kRim}) wheel.add_factor(std::vector{v, other});
  }
  EXPECT_EQ(find_order(wheel.view()).width, 4);
}

TEST(Order, GivesAHopelessGraphASweep) {
  FactorGraph dense = binary_variables(300);
  for (uint32_t a = 0; a < 300; ++a) {
    for (uint32_t b = 0; b < a; ++b) dense.add_factor(std::vector{a, b});
  }
  EXPECT_EQ(find_order(dense.view()).width, 299);
  EXPECT_EQ(find_order(test::grid_case(1, 200, 200, 2, 1).graph()).width, 200);
}

}  // namespace
}  // namespace mrf::core
