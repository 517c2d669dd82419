#include "plugins/gibbs/program.h"

#include <algorithm>

#include "core/graph/table_scale.h"
#include "plugins/gibbs/chains.h"
#include "plugins/gibbs/coupling.h"
#include "plugins/gibbs/start_search.h"

namespace mrf::gibbs {

namespace {

// Annealing for the best assignment gets so cold that a typical table is strong, whatever its scale.
double coupling_unit(const plugin::Problem& problem) {
  const bool only_searches = problem.outputs == MRF_BEST && problem.log_tables != nullptr;
  return only_searches ? core::typical_range(Graph(problem.graph), problem.log_tables) / 8 : 1;
}

}  // namespace

Program::Program(const plugin::Problem& asked, const Settings& options, const Sizes& chosen)
    : problem(asked),
      graph(asked.graph),
      settings(options),
      sizes(chosen),
      incidence(graph),
      lane_plan(sizes.lane_chains > 0 ? LanePlan(graph, incidence, problem.log_tables, lane_width(sizes.lane_chains),
                                                 (problem.outputs & MRF_BEST) != 0)
                                      : LanePlan()),
      couplings(coupling_strengths(graph, problem.log_tables, problem.evidence, coupling_unit(problem))),
      strongest_coupling(couplings.empty() ? 0 : *std::max_element(couplings.begin(), couplings.end())) {}

// The promised evidence, and the variables that the promised zeros leave one state. Blocks need no room for those.
std::vector<int32_t> Program::settled_variables() const {
  std::vector<int32_t> settled(graph.variable_count, MRF_UNOBSERVED);
  if (problem.evidence != nullptr) std::copy_n(problem.evidence, settled.size(), settled.begin());
  StartSearch search(graph, incidence);
  if (problem.table_promise == MRF_TABLES_VARY || !search.reset({problem.log_tables, settled.data()})) return settled;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (search.choices(variable) == 1) settled[variable] = MRF_ANY_STATE;
  }
  return settled;
}

std::span<const Schedule> Program::block_schedules() const {
  std::call_once(blocked_.made, [&] {
    const BlockLimits limits{settings.block_entries, sizes.blockings, sizes.block_bytes};
    const std::vector<int32_t> settled = settled_variables();
    std::vector<Schedule> all;
    for (const Blocking& blocking : plan_blockings(graph, incidence, couplings, settled, limits)) {
      all.emplace_back(graph, incidence, blocking);
    }
    if (all.empty()) all.emplace_back(graph, incidence, Blocking());
    blocked_.all = std::move(all);
  });
  return blocked_.all;
}

std::span<const Schedule> Program::schedules() const {
  if (!settings.plain) return block_schedules();
  std::call_once(plain_.made, [&] { plain_.all.emplace_back(graph, incidence, Blocking()); });
  return plain_.all;
}

bool Program::has_blocks() const {
  return strongest_coupling >= kStrongCoupling && schedules()[0].block_count() < graph.variable_count;
}

double mean_seconds(std::span<const Schedule> schedules) {
  double sum = 0;
  for (const Schedule& schedule : schedules) sum += schedule.seconds;
  return sum / static_cast<double>(schedules.size());
}

double log_measure_seconds(const Graph& graph) {
  return (2.0 * graph.factor_count + 1.5 * static_cast<double>(graph.scope_starts[graph.factor_count])) * kNanosecond;
}

}  // namespace mrf::gibbs
