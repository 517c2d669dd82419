// A maximum flow by Boykov and Kolmogorov's method.
//
// One search tree grows from the source and one from the sink. Where they meet, the path is augmented, and the nodes
// below each arc that it saturates become orphans, which are adopted elsewhere in their tree or set free. The trees are
// never built again, which is what makes it quick on grids.
//
// Once the sink's tree cannot grow, its border is a minimum cut. So only that tree's nodes are active at first.
#pragma once

#include <cstdint>
#include <vector>

#include "mrf/plugin/context.hpp"
#include "plugins/graph_cut/flow_network.h"

namespace mrf::graph_cut {

class MaxFlow {
 public:
  explicit MaxFlow(const FlowNetwork& network);

  static double bytes(double nodes, double arcs) { return (sizeof(Node) + 8) * nodes + 8 * arcs; }

  // The caller sets these before each run, which leaves their residuals. An arc's capacity may be infinite.
  double& capacity(uint32_t arc) { return residuals_[arc]; }
  double& terminal(uint32_t node) { return nodes_[node].terminal; }  // From the source, less that to the sink.

  // False if it was told to stop.
  bool run(plugin::Context context);

  // After a run. Of all the minimum cuts, this has the fewest nodes on the sink's side.
  bool reaches_sink(uint32_t node) const { return nodes_[node].tree == kSink; }

 private:
  enum Tree : uint8_t { kFree, kSource, kSink };

  // In place of the arc to a parent, or of a node.
  static constexpr uint32_t kTerminal = UINT32_MAX - 1;
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Node {
    double terminal;
    uint32_t parent;  // The arc to it; kNone in an orphan.
    uint32_t depth;   // Right if `time` is the present, and otherwise a guess.
    uint32_t time;
    Tree tree;
    bool is_active;
  };

  // The residual in the direction of the flow, along an arc from a parent in this tree to a child.
  template <Tree kTree>
  double& towards_child(uint32_t arc);

  void push_across_single_arcs();
  void activate(uint32_t node);
  template <Tree kTree>
  uint32_t grow(uint32_t node);
  void augment(uint32_t bridge);
  template <Tree kTree>
  double bottleneck(uint32_t node, double most);
  template <Tree kTree>
  void push(uint32_t node, double flow);
  uint32_t depth_if_rooted(uint32_t node);
  template <Tree kTree>
  void adopt(uint32_t orphan);

  const uint32_t* first_arcs_;
  const FlowNetwork::Arc* arcs_;
  std::vector<Node> nodes_;
  std::vector<double> residuals_;
  std::vector<uint32_t> active_;  // A ring.
  size_t first_active_ = 0;
  size_t active_end_ = 0;
  std::vector<uint32_t> orphans_;
  uint32_t time_ = 0;  // The augmentations so far.
};

}  // namespace mrf::graph_cut
