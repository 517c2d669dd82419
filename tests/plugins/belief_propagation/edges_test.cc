// Messages along single edges, against the smallest clusters on plain tables.
#include <gmock/gmock.h>

#include <cmath>

#include "core/graph/network.h"
#include "core/graph/unweighted_graph.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

Question by_edges(uint32_t threads = 1) {
  return {.outputs = MRF_MARGINALS | MRF_LOG_Z, .options = {{"pairwise", 1}, {"tolerance", 1e-12}}, .threads = threads};
}

// A grid whose edges share a table of the difference between their labels, and point either way.
Case banded_grid(uint64_t seed, uint32_t side, uint32_t labels, int reach, bool has_weights) {
  core::Random random(seed);
  Case model(std::vector<uint32_t>(size_t{side} * side, labels));
  std::vector<double> table;
  for (uint32_t entry = 0; entry < labels * labels; ++entry) {
    const int difference = static_cast<int>(entry / labels) - static_cast<int>(entry % labels);
    table.push_back(std::exp(std::abs(difference) > reach ? -0.7 : 0.4 * std::sin(difference + 1.0)));
  }
  model.add_factor({0, 1}, table);
  for (uint32_t cell = 0; cell < side * side; ++cell) {
    std::vector<double> own(labels);
    for (double& value : own) value = random.below(10) == 0 ? 0 : std::exp(3 * random.uniform());
    own[1] = 1;
    model.add_factor({cell}, own);
    for (const uint32_t other : {cell > 0 && (cell + 1) % side != 0 ? cell + 1 : cell, cell + side}) {
      if (other == cell || other >= side * side) continue;
      const uint32_t factor =
          model.structure.add_factor(cell % 3 == 0 ? std::array{other, cell} : std::array{cell, other}, 0);
      if (has_weights) model.structure.set_weight(factor, 2.5 * random.uniform() - 1);
    }
  }
  model.evidence[side + 1] = 1;
  return model;
}

Case with_plain_tables(const Case& model) {
  const core::UnweightedGraph unweighted(model.graph());
  const std::vector<double> log_tables = unweighted.expand(model.log_tables.data());
  const Graph& graph = unweighted.graph();
  Case plain({graph.cardinalities, graph.cardinalities + graph.variable_count});
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    plain.structure.add_factor(graph.scope(factor));
    for (const double log_value : graph.table_of(factor, log_tables.data())) plain.log_tables.push_back(log_value);
  }
  plain.evidence = model.evidence;
  return plain;
}

TEST(Edges, ReachTheFixedPointOfTheSmallestClusters) {
  for (const auto& [labels, reach] : {std::pair{2, 0}, {5, 0}, {12, 3}, {12, 11}}) {
    for (const bool has_weights : {false, true}) {
      const Case model = banded_grid(labels, 4, labels, reach, has_weights);
      Question by_clusters = by_edges();
      by_clusters.options = {{"cluster_size", 1}, {"tolerance", 1e-12}, {"bounds", 0}};
      const Reply right = ask("belief_propagation", with_plain_tables(model), by_clusters);
      const Reply reply = ask("belief_propagation", model, by_edges());
      EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
      EXPECT_NEAR(reply.answer.log_z, right.answer.log_z, 1e-8);
      EXPECT_THAT(reply.marginals, testing::Pointwise(testing::DoubleNear(1e-8), right.marginals));
    }
  }
}

// These have unequal cardinalities, constants, and variables in no factor.
TEST(Edges, AreRightOnPaths) {
  int tried = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const Case model = random_case(seed, {.shape = conformance::Shape::kPaths});
    const core::Network network(model.graph());
    size_t edges = 0;
    for (uint32_t factor = 0; factor < model.graph().factor_count; ++factor)
      edges += model.graph().scope(factor).size() / 2;
    if (edges > network.edge_count()) continue;  // Twin factors are a loop.
    ++tried;
    expect_right(model, by_edges(), ask("belief_propagation", model, by_edges()));
  }
  EXPECT_GT(tried, 100);
}

TEST(Edges, GiveOneAnswerOnAnyThreads) {
  const Case model = banded_grid(1, 70, 3, 0, true);
  Question question = by_edges();
  question.options["max_sweeps"] = 2;
  const Reply alone = ask("belief_propagation", model, question);
  question.threads = 3;
  EXPECT_EQ(alone.answer.quality, MRF_UNCONVERGED);
  EXPECT_EQ(ask("belief_propagation", model, question).marginals, alone.marginals);
}

TEST(Edges, RefuseCouplingsThatWouldUnderflow) {
  Case model = banded_grid(1, 3, 3, 0, false);
  model.log_tables[0] = 1e4;
  EXPECT_EQ(status_of([&] { ask("belief_propagation", model, by_edges()); }), MRF_UNSUPPORTED);
}

}  // namespace
}  // namespace mrf::test
