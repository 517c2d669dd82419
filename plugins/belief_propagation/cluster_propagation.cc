#include "plugins/belief_propagation/cluster_propagation.h"

namespace mrf::belief_propagation {
namespace {

constexpr uint32_t kSmallModel = 1 << 11;  // In factors. The search usually proves the best of such a model.

core::Domains live_states(const plugin::Problem& problem) {
  core::Domains domains(Graph(problem.graph), problem.evidence,
                        problem.table_promise != MRF_TABLES_VARY ? problem.log_tables : nullptr);
  if (domains.impossible()) throw_impossible();
  return domains;
}

}  // namespace

ClusterPropagation::ClusterPropagation(const plugin::Problem& problem, const Options& options, plugin::Context context)
    : problem_(problem),
      model_(problem.graph),
      leaves_(problem, problem.outputs, live_states(problem), {}),
      settings_(options, problem),
      plan_(problem, leaves_, settings_.bounds || problem.maximised_count > 0 ? 60 : 30, options.cluster_size,
            context) {
  if (searches()) incidence_.emplace(model_);
}

mrf_estimate ClusterPropagation::estimate() const {
  const JoinGraph& graph = plan_.best();
  auto cost = sized<mrf_estimate>();
  cost.kind = graph.is_tree ? MRF_KIND_EXACT : MRF_KIND_APPROXIMATE;
  cost.seconds = 2e-6 + 1e-8 * model_.entry_total() + graph.sweep_seconds * (graph.is_tree ? 4 : 30);
  cost.program_bytes =
      plan_.program_bytes + 8.0 * model_.variable_count + 4.0 * model_.scope_starts[model_.factor_count];
  cost.state_bytes = plan_.state_bytes;
  // Errors arise where a bucket is split, and fall slowly as the clusters grow.
  const auto splits =
      std::count_if(graph.buckets.begin(), graph.buckets.end(), [](const Bucket& b) { return b.cluster_count > 1; });
  cost.error = 0.05 * std::sqrt(static_cast<double>(splits) / static_cast<double>(graph.buckets.size() + 1)) /
               std::log2(static_cast<double>(graph.largest + 1));
  if (problem_.outputs == MRF_BEST && model_.factor_count < kSmallModel) cost.error = std::min(cost.error, 2e-4);
  return cost;
}

State ClusterPropagation::new_state(plugin::Context context) const {
  State state{core::Arena(plan_.arena_size, context), std::vector<double>(model_.variable_count),
              std::vector<double>(model_.variable_count)};
  if (settings_.bounds) state.sampler.emplace(leaves_.graph(), context.threads());
  if (searches()) {
    state.search.emplace(leaves_);
    state.incumbent.emplace(model_, *incidence_);
  }
  return state;
}

void ClusterPropagation::run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const {
  const Run run{leaves_, plan_, settings_, context, state, query, answer};
  if ((query.outputs & ~MRF_BEST) != 0) {
    estimate_sums(run);
    if (settings_.bounds && answer.quality != MRF_EXACT) bound_log_z(run);
  }
  if ((query.outputs & MRF_BEST) != 0 && searches()) find_best(run);
}

std::optional<double> ClusterPropagation::bound_marginal_best(plugin::Context context, State& state,
                                                              const mrf_query& query, int32_t* assignment) const {
  mrf_answer unused = {};
  return belief_propagation::bound_marginal_best({leaves_, plan_, settings_, context, state, query, unused},
                                                 assignment);
}

}  // namespace mrf::belief_propagation
