#include "plugins/graph_cut/max_flow.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/pages.h"

namespace mrf::graph_cut {

MaxFlow::MaxFlow(const FlowNetwork& network)
    : first_arcs_(network.first_arcs.data()),
      arcs_(network.arcs.data()),
      nodes_(core::vector_on_pages<Node>(network.node_count())),
      residuals_(core::vector_on_pages<double>(network.arcs.size())),
      active_(core::vector_on_pages<uint32_t>(nodes_.size() + 1)) {}

template <MaxFlow::Tree kTree>
double& MaxFlow::towards_child(uint32_t arc) {
  return residuals_[kTree == kSource ? arc : arcs_[arc].reverse];
}

// Most of the flow in a picture takes a path of one arc, and needs no trees.
void MaxFlow::push_across_single_arcs() {
  for (uint32_t node = 0; node < nodes_.size(); ++node) {
    double demand = -nodes_[node].terminal;
    if (demand <= 0) continue;
    for (uint32_t arc = first_arcs_[node]; arc < first_arcs_[node + 1]; ++arc) {
      double& supply = nodes_[arcs_[arc].head].terminal;
      const double flow = std::max(0.0, std::min({demand, supply, towards_child<kSink>(arc)}));
      supply -= flow;
      demand -= flow;
      towards_child<kSink>(arc) -= flow;
      residuals_[arc] += flow;
    }
    nodes_[node].terminal = -demand;
  }
}

void MaxFlow::activate(uint32_t node) {
  if (std::exchange(nodes_[node].is_active, true)) return;
  active_[active_end_] = node;
  if (++active_end_ == active_.size()) active_end_ = 0;
}

// Takes the free neighbours as children. Returns an arc from the source's tree to the sink's, if it meets one.
template <MaxFlow::Tree kTree>
uint32_t MaxFlow::grow(uint32_t node) {
  const Node& own = nodes_[node];
  for (uint32_t arc = first_arcs_[node]; arc < first_arcs_[node + 1]; ++arc) {
    if (towards_child<kTree>(arc) == 0) continue;
    const auto [head, reverse] = arcs_[arc];
    Node& other = nodes_[head];
    if (other.tree == kFree) {
      other.tree = kTree;
      activate(head);
    } else if (other.tree != kTree) {
      return kTree == kSource ? arc : reverse;
    } else if (other.time > own.time || other.depth <= own.depth) {
      continue;  // Its own path is no longer.
    }
    other.parent = reverse;
    other.time = own.time;
    other.depth = own.depth + 1;
  }
  return kNone;
}

template <MaxFlow::Tree kTree>
double MaxFlow::bottleneck(uint32_t node, double most) {
  for (uint32_t up = 0; (up = nodes_[node].parent) != kTerminal; node = arcs_[up].head) {
    most = std::min(most, residuals_[kTree == kSource ? arcs_[up].reverse : up]);
  }
  return std::min(most, std::abs(nodes_[node].terminal));
}

template <MaxFlow::Tree kTree>
void MaxFlow::push(uint32_t node, double flow) {
  const auto orphan_if = [&](bool saturated) {
    if (!saturated) return;
    nodes_[node].parent = kNone;
    orphans_.push_back(node);
  };
  for (uint32_t up = 0; (up = nodes_[node].parent) != kTerminal; node = arcs_[up].head) {
    const uint32_t down = arcs_[up].reverse;
    residuals_[kTree == kSource ? up : down] += flow;
    orphan_if((residuals_[kTree == kSource ? down : up] -= flow) == 0);
  }
  orphan_if((nodes_[node].terminal -= kTree == kSource ? flow : -flow) == 0);
}

void MaxFlow::augment(uint32_t bridge) {
  const auto [to, reverse] = arcs_[bridge];
  const uint32_t from = arcs_[reverse].head;
  const double flow = bottleneck<kSink>(to, bottleneck<kSource>(from, residuals_[bridge]));
  residuals_[bridge] -= flow;
  residuals_[reverse] += flow;
  push<kSource>(from, flow);
  push<kSink>(to, flow);

  // Those nearest the terminals go first, so that the others can be adopted below them.
  std::reverse(orphans_.begin(), orphans_.end());
  for (size_t next = 0; next < orphans_.size(); ++next) {
    const uint32_t orphan = orphans_[next];
    nodes_[orphan].tree == kSource ? adopt<kSource>(orphan) : adopt<kSink>(orphan);
  }
  orphans_.clear();
}

// Or kNone, below an orphan. The nodes on the way keep their depths, which cuts later walks short.
uint32_t MaxFlow::depth_if_rooted(uint32_t node) {
  uint32_t depth = 0;
  for (Node* above = &nodes_[node];; above = &nodes_[arcs_[above->parent].head], ++depth) {
    if (above->parent == kNone) return kNone;
    if (above->parent == kTerminal) {
      above->time = time_;
      above->depth = 1;
    }
    if (above->time != time_) continue;
    depth += above->depth;
    break;
  }
  uint32_t left = depth;
  for (Node* above = &nodes_[node]; above->time != time_; above = &nodes_[arcs_[above->parent].head]) {
    above->time = time_;
    above->depth = left--;
  }
  return depth;
}

template <MaxFlow::Tree kTree>
void MaxFlow::adopt(uint32_t orphan) {
  const auto could_be_parent = [&](uint32_t arc) {
    return residuals_[kTree == kSource ? arcs_[arc].reverse : arc] > 0;
  };
  uint32_t parent = kNone;
  uint32_t least = kNone;
  for (uint32_t arc = first_arcs_[orphan]; arc < first_arcs_[orphan + 1]; ++arc) {
    if (nodes_[arcs_[arc].head].tree != kTree || !could_be_parent(arc)) continue;
    if (const uint32_t depth = depth_if_rooted(arcs_[arc].head); depth < least) {
      least = depth;
      parent = arc;
    }
  }
  Node& own = nodes_[orphan];
  if (parent != kNone) {
    own.parent = parent;
    own.time = time_;
    own.depth = least + 1;
    return;
  }
  own.tree = kFree;
  for (uint32_t arc = first_arcs_[orphan]; arc < first_arcs_[orphan + 1]; ++arc) {
    const auto [head, reverse] = arcs_[arc];
    if (nodes_[head].tree != kTree) continue;
    if (could_be_parent(arc)) activate(head);
    if (nodes_[head].parent != reverse) continue;
    nodes_[head].parent = kNone;
    orphans_.push_back(head);
  }
}

bool MaxFlow::run(plugin::Context context) {
  constexpr uint32_t kStepsBetweenChecks = 4096;
  push_across_single_arcs();
  time_ = first_active_ = active_end_ = 0;
  for (uint32_t node = 0; node < nodes_.size(); ++node) {
    const double terminal = nodes_[node].terminal;
    nodes_[node] = {terminal, kTerminal, 1, 0, terminal > 0 ? kSource : terminal < 0 ? kSink : kFree, false};
    if (terminal < 0) activate(node);
  }
  for (uint32_t step = 1; first_active_ != active_end_; ++step) {
    if (step % kStepsBetweenChecks == 0 && context.should_stop()) return false;
    const uint32_t node = active_[first_active_];
    const Tree tree = nodes_[node].tree;
    const uint32_t bridge = tree == kSource ? grow<kSource>(node) : tree == kSink ? grow<kSink>(node) : kNone;
    if (bridge != kNone) {
      if (++time_ == 0) throw Error(MRF_TOO_LARGE, "the flow needs more than 2^32 paths");
      augment(bridge);
      continue;
    }
    nodes_[node].is_active = false;
    if (++first_active_ == active_.size()) first_active_ = 0;
  }
  return true;
}

}  // namespace mrf::graph_cut
