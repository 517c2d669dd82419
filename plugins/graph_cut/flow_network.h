// The arcs of a flow network: a node for each variable, and an arc each way for each factor on two.
#pragma once

#include <cstdint>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::graph_cut {

struct FlowNetwork {
  struct Arc {
    uint32_t head;
    uint32_t reverse;
  };

  explicit FlowNetwork(const Graph& graph);

  uint32_t node_count() const { return first_arcs.size() - 1; }

  std::vector<uint32_t> first_arcs;  // For each node, and then the number of arcs.
  std::vector<Arc> arcs;
  std::vector<uint32_t> edge_arcs;  // For each factor on two variables, in order: the arc from its first to its second.
};

}  // namespace mrf::graph_cut
