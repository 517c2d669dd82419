#include "plugins/graph_cut/move.h"

#include <algorithm>

#include "core/pages.h"

namespace mrf::graph_cut {

Candidates::Candidates(uint32_t variable_count)
    : kept(core::vector_on_pages<int32_t>(variable_count)), proposed(core::vector_on_pages<int32_t>(variable_count)) {}

Mover::Mover(const Graph& graph, const FlowNetwork& network)
    : choices(graph.variable_count), graph_(graph), network_(network), flow_(network) {}

std::optional<double> Mover::find(plugin::Context context, const double* log_tables, double penalty) {
  const Graph graph = graph_;  // A copy stays in registers.
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) flow_.terminal(variable) = 0;
  const uint32_t* next_arc = network_.edge_arcs.data();
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    if (scope.size() == 1) {
      const double* const table = graph.table_of(factor, log_tables).data();
      flow_.terminal(scope[0]) +=
          graph.factor_weight(factor) * (table[choices.kept[scope[0]]] - table[choices.proposed[scope[0]]]);
    } else if (scope.size() == 2) {
      const EdgeCosts costs = choices.costs(graph, factor, log_tables);
      const double neither = std::min(costs.neither, penalty);
      const double both = std::min(costs.both, penalty);
      const double least = both - costs.second;
      const double most = costs.first - neither;
      const double own = std::min(std::max((both - neither) / 2, least), most);
      flow_.terminal(scope[0]) += own;
      flow_.terminal(scope[1]) += both - neither - own;
      flow_.capacity(*next_arc) = std::max(own - least, 0.0);
      flow_.capacity(network_.arcs[*next_arc++].reverse) = most - own;
    }
  }
  if (!flow_.run(context)) return std::nullopt;

  // To keep every state would cut all the arcs to the sink, and the minimum cut leaves those that are not saturated.
  double gain = 0;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable)
    gain -= std::min(flow_.terminal(variable), 0.0);
  return gain;
}

void Mover::make() {
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    choices.kept[variable] = flow_.reaches_sink(variable) ? choices.proposed[variable] : choices.kept[variable];
  }
}

}  // namespace mrf::graph_cut
