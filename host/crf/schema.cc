#include "host/crf/schema.h"

#include <tuple>

#include "core/units.h"
#include "host/runtime/messages.h"

namespace mrf::runtime::crf {

bool Topology::operator<(const Topology& other) const {
  return std::tie(node_count, edge_tables, edges) < std::tie(other.node_count, other.edge_tables, other.edges);
}

void Target::add_label(std::string_view label) {
  if (labels.size() == MRF_CRF_MAX_LABELS) {
    fail(MRF_TOO_LARGE, "there are more than {} different labels{}, such as \"{}\"; is that the right column?",
         labels.size(), name.empty() ? "" : " of " + name, label);
  }
  labels.add(label, "label");
}

Schema::Schema(mrf_crf_shape input_shape, const std::vector<std::string>& target_names) : shape(input_shape) {
  if (shape < MRF_CRF_SEQUENCE || shape > MRF_CRF_GRAPH) fail(MRF_INVALID, "there is no shape {}", shape);
  if (is_table() == target_names.empty()) fail(MRF_INVALID, "a table needs targets, and no other shape has them");
  if (target_names.size() > MRF_CRF_MAX_TARGETS) fail(MRF_TOO_LARGE, "there are over {} targets", +MRF_CRF_MAX_TARGETS);
  NameList distinct;
  for (const std::string& name : target_names) {
    distinct.add(name, "target");
    targets.push_back({name, {}});
  }
  if (!is_table()) targets.emplace_back();
}

size_t Schema::entry_count(uint32_t group) const {
  if (group < targets.size()) return targets[group].labels.size();
  const auto [first, second] = is_table() ? edges[group - targets.size()] : core::Edge();
  return targets[first].labels.size() * targets[second].labels.size();
}

mrf_crf_weight Schema::explain(uint32_t group, uint32_t entry) const {
  if (group < targets.size()) return {{}, 1, {group, 0}, {entry, 0}};
  const auto [first, second] = is_table() ? edges[group - targets.size()] : core::Edge();
  const auto width = static_cast<uint32_t>(targets[second].labels.size());
  return {{}, 2, {first, second}, {entry / width, entry % width}};
}

core::FactorGraph Schema::graph_of(const Topology& topology, uint64_t memory_limit) const {
  core::FactorGraph graph;
  for (uint32_t node = 0; node < topology.node_count; ++node) {
    graph.add_variable(targets[target_of(node)].labels.size());
    graph.add_factor(std::array{node});
  }
  const auto add_edge = [&](uint32_t edge, uint32_t first, uint32_t second) {
    if (edge > 0 && topology.edge_tables == EdgeTables::kShared) {
      graph.add_factor(std::array{first, second}, topology.node_count);
    } else if (is_table() || topology.edge_tables != EdgeTables::kNone) {
      graph.add_factor(std::array{first, second});
    }
  };
  for (uint32_t edge = 0; shape == MRF_CRF_SEQUENCE && edge + 1 < topology.node_count; ++edge)
    add_edge(edge, edge, edge + 1);
  for (uint32_t edge = 0; edge < edges.size(); ++edge) add_edge(edge, edges[edge].first, edges[edge].second);
  for (size_t end = 0; end < topology.edges.size(); end += 2)
    add_edge(end / 2, topology.edges[end], topology.edges[end + 1]);

  // The log-tables, and as many counts.
  const double bytes = 2.0 * sizeof(double) * static_cast<double>(graph.view().entry_total());
  if (bytes > static_cast<double>(memory_limit)) {
    fail(MRF_TOO_LARGE, "an input of {} nodes needs {} of memory and the limit is {}; raise the memory limit",
         topology.node_count, core::say_bytes(bytes), core::say_bytes(static_cast<double>(memory_limit)));
  }
  return graph;
}

}  // namespace mrf::runtime::crf
