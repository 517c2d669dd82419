// What all the inputs of a model have in common, and the structure of one of them.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/graph/factor_graph.h"
#include "core/graph/network.h"
#include "host/runtime/model/names.h"
#include "mrf/crf.h"

namespace mrf::runtime::crf {

enum class EdgeTables { kNone, kShared, kSeparate };

// Inputs of one topology share a graph, and so a program. Its tables are those of the nodes, and then those of the
// edges.
struct Topology {
  uint32_t node_count = 0;
  EdgeTables edge_tables = EdgeTables::kNone;
  std::vector<uint32_t> edges = {};  // Only a graph's.

  bool operator<(const Topology& other) const;
};

struct Target {
  std::string name;
  NameList labels;

  void add_label(std::string_view label);
};

// Tables that share weights are a group. The groups are the targets and then the edges, of which a sequence or a graph
// has one for all.
struct Schema {
  // Throws unless the shape is known and the targets suit it.
  Schema(mrf_crf_shape input_shape, const std::vector<std::string>& target_names);

  bool is_table() const { return shape == MRF_CRF_TABLE; }
  uint32_t target_of(uint32_t node) const { return is_table() ? node : 0; }
  uint32_t edge_group(uint32_t edge) const { return targets.size() + (is_table() ? edge : 0); }
  uint32_t group_count() const { return targets.size() + (is_table() ? edges.size() : 1); }
  size_t entry_count(uint32_t group) const;

  // The targets and the labels of an entry of a group's tables.
  mrf_crf_weight explain(uint32_t group, uint32_t entry) const;

  // Throws if its tables alone would take more than the limit.
  core::FactorGraph graph_of(const Topology& topology, uint64_t memory_limit) const;

  mrf_crf_shape shape;
  std::vector<Target> targets;
  std::vector<core::Edge> edges;  // A table's.
  std::string reading;
};

}  // namespace mrf::runtime::crf
