// Our flow against Boost.Graph's.
#include "plugins/graph_cut/max_flow.h"

#include <gtest/gtest.h>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>

#include "core/random.h"
#include "tests/support/driver.h"

namespace mrf::graph_cut {
namespace {

class BoostFlow {
 public:
  explicit BoostFlow(uint32_t nodes) : source(nodes), sink(nodes + 1), graph_(nodes + 2) {}

  void add(uint32_t from, uint32_t to, double capacity) {
    const auto forward = add_edge(from, to, {.capacity = capacity}, graph_).first;
    const auto backward = add_edge(to, from, {.reverse = forward}, graph_).first;
    graph_[forward].reverse = backward;
  }

  double value() {
    return boykov_kolmogorov_max_flow(graph_, get(&Arc::capacity, graph_), get(&Arc::residual, graph_),
                                      get(&Arc::reverse, graph_), get(boost::vertex_index, graph_), source, sink);
  }

  const uint32_t source;
  const uint32_t sink;

 private:
  struct Arc {
    double capacity = 0;
    double residual = 0;
    boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor reverse = {};
  };

  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Arc> graph_;
};

test::Case network_for(uint64_t seed, core::Random& random) {
  if (seed % 2 == 0) return test::grid_case(seed, 1 + random.below(25), 1 + random.below(25), 1, 1);
  const uint32_t nodes = 2 + random.below(60);
  test::Case model(std::vector<uint32_t>(nodes, 1));
  for (uint32_t left = random.below(6 * nodes); left > 0; --left) {
    const uint32_t first = random.below(nodes);
    model.add_factor({first, (first + 1 + random.below(nodes - 1)) % nodes}, {1});
  }
  return model;
}

// Whole capacities have many ties, and few terminals make long paths. The second run reuses the first's memory.
TEST(MaxFlow, CutsAsLittleAsBoostsFlowCarries) {
  const test::RecordingContext context;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    core::Random random(seed);
    const test::Case model = network_for(seed, random);
    const FlowNetwork network(model.graph());
    MaxFlow flow(network);
    for (const double terminal_share : {1.0, 0.1}) {
      const auto amount = [&] { return seed % 3 == 0 ? random.below(4) : 3 * random.uniform(); };
      BoostFlow oracle(network.node_count());
      std::vector<std::tuple<uint32_t, uint32_t, double>> arcs;
      for (uint32_t node = 0; node < network.node_count(); ++node) {
        const double from_source = amount();
        const double terminal = random.uniform() < terminal_share ? (from_source - amount()) / terminal_share : 0;
        flow.terminal(node) = terminal;
        terminal > 0 ? arcs.emplace_back(oracle.source, node, terminal)
                     : arcs.emplace_back(node, oracle.sink, -terminal);
        for (uint32_t arc = network.first_arcs[node]; arc < network.first_arcs[node + 1]; ++arc) {
          const bool is_infinite = random.below(50) == 0;
          flow.capacity(arc) = is_infinite ? HUGE_VAL : amount();
          arcs.emplace_back(node, network.arcs[arc].head, is_infinite ? 1e5 : flow.capacity(arc));
        }
      }
      ASSERT_TRUE(flow.run(context.view()));
      const auto is_sink = [&](uint32_t node) {
        return node < oracle.source ? flow.reaches_sink(node) : node == oracle.sink;
      };
      double cut = 0;
      for (const auto& [from, to, capacity] : arcs) {
        oracle.add(from, to, capacity);
        cut += !is_sink(from) && is_sink(to) ? capacity : 0;
      }
      ASSERT_NEAR(cut, oracle.value(), 1e-8) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace mrf::graph_cut
