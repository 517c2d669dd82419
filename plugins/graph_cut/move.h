// The best move, in which each variable either keeps its state or takes a proposed one, as a minimum cut.
//
// A node on the sink's side takes its proposal. An edge has four costs, for neither end moving (A), only the second
// (B), only the first (C), and both (D). With any d from D - B to C - A they are, less A:
//
//   d if the first moves, D - A - d if the second does, C - A - d if only the first, and B - D + d if only the second.
//
// The last two are the capacities of its arcs. There is such a d just when the edge is submodular, A + D <= B + C. If
// it is not, B is raised until it is, so the cut minimises an upper bound that is exact where nothing moves.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plugins/graph_cut/max_flow.h"

namespace mrf::graph_cut {

// The costs of an edge. A zero's is infinite.
struct EdgeCosts {
  double neither, second, first, both;
};

// Two states for each variable, which may be the same.
struct Candidates {
  explicit Candidates(uint32_t variable_count);

  EdgeCosts costs(const Graph& graph, uint32_t factor, const double* log_tables) const {
    const Scope scope = graph.scope(factor);
    const double* const table = graph.table_of(factor, log_tables).data();
    const size_t columns = graph.cardinalities[scope[1]];
    const auto cost = [&, weight = graph.factor_weight(factor)](int32_t row, int32_t column) {
      return -weighted_log(weight, table[row * columns + column]);
    };
    return {cost(kept[scope[0]], kept[scope[1]]), cost(kept[scope[0]], proposed[scope[1]]),
            cost(proposed[scope[0]], kept[scope[1]]), cost(proposed[scope[0]], proposed[scope[1]])};
  }

  std::vector<int32_t> kept;
  std::vector<int32_t> proposed;
};

class Mover {
 public:
  Mover(const Graph& graph, const FlowNetwork& network);

  // Finds the best move, and returns how much it gains at least; or nothing, if it was told to stop. No choice may be a
  // zero of a variable's own table. An edge's zero costs `penalty`, where neither end moves or both do.
  std::optional<double> find(plugin::Context context, const double* log_tables, double penalty);

  // Makes that move.
  void make();

  Candidates choices;

 private:
  Graph graph_;
  const FlowNetwork& network_;
  MaxFlow flow_;
};

}  // namespace mrf::graph_cut
