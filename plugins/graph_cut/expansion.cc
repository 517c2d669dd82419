#include "plugins/graph_cut/expansion.h"

#include <algorithm>
#include <cmath>

#include "core/graph/table_scale.h"

namespace mrf::graph_cut {
namespace {

bool is_live(const Graph& graph, const core::Domains& domains, uint32_t variable, uint32_t state) {
  const std::span live = domains.states(variable);
  return live.size() == graph.cardinalities[variable] ? state < live.size() : std::ranges::binary_search(live, state);
}

// The start where it is live, and otherwise the best live state of the variable's own table.
void choose_start(const Graph& graph, const mrf_query& query, const core::Domains& domains, std::span<int32_t> states) {
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    states[variable] = static_cast<int32_t>(domains.states(variable).front());
  }
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (graph.scope(factor).size() != 1) continue;
    const uint32_t variable = graph.scope(factor)[0];
    const std::span table = graph.table_of(factor, query.log_tables);
    const auto log_value = [&](uint32_t state) { return graph.factor_weight(factor) * table[state]; };
    states[variable] = static_cast<int32_t>(std::ranges::max(domains.states(variable), {}, log_value));
  }
  for (uint32_t variable = 0; query.start != nullptr && variable < graph.variable_count; ++variable) {
    if (is_live(graph, domains, variable, query.start[variable])) states[variable] = query.start[variable];
  }
}

// More than all other costs together.
double penalty_for_zeros(const Graph& graph, const double* log_tables) {
  std::vector<double> greatest(graph.table_count);
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    for (size_t entry = graph.table_starts[table]; entry < graph.table_starts[table + 1]; ++entry) {
      if (log_tables[entry] != core::kLogZero) greatest[table] = std::max(greatest[table], std::abs(log_tables[entry]));
    }
  }
  double sum = 0;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    sum += std::abs(graph.factor_weight(factor)) * greatest[graph.factor_tables[factor]];
  }
  return sum > 0 ? 4 * sum : 1;
}

}  // namespace

bool expand_labels(plugin::Context context, const Graph& graph, const mrf_query& query, const core::Domains& domains,
                   Mover& mover) {
  auto& [kept, proposed] = mover.choices;
  choose_start(graph, query, domains, kept);
  const double penalty = penalty_for_zeros(graph, query.log_tables);
  const double least_gain = std::max(1e-9 * core::typical_range(graph, query.log_tables), 1e-15 * penalty);
  const uint32_t labels = core::most_states(graph);
  uint64_t moves = 0;
  for (uint32_t fruitless = 0; fruitless < labels; ++fruitless, ++moves) {
    if (context.should_stop()) return false;
    const auto label = static_cast<int32_t>(moves % labels);
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      proposed[variable] = is_live(graph, domains, variable, label) ? label : kept[variable];
    }
    const std::optional<double> gain = mover.find(context, query.log_tables, penalty);
    if (!gain) return false;
    if (*gain > least_gain) {
      mover.make();
      fruitless = 0;
    }
    context.progress("expanding labels", static_cast<double>(label + 1) / labels);
  }
  context.diagnose("moves", static_cast<double>(moves));
  return true;
}

}  // namespace mrf::graph_cut
