// Messages between clusters whose size follows from the budget. docs/belief-propagation.md tells how the parts fit.
#include "mrf/plugin.hpp"

#include "core/search_effort.h"
#include "plugins/belief_propagation/run.h"

namespace mrf::belief_propagation {
namespace {

constexpr uint32_t kSmallModel = 1 << 11;  // In factors. The search usually proves the best of such a model.

class BeliefPropagation {
 public:
  static constexpr const char* kName = "belief_propagation";
  static constexpr const char* kVersion = MRF_VERSION;
  static constexpr const char* kSummary = "Approximate, by messages between clusters as large as the budget allows";

  enum Option : size_t { kClusterSize, kDamping, kTolerance, kMaxSweeps, kBounds, kImportanceSamples };
  static constexpr std::array kOptions = {
      plugin::integer_option(
          "cluster_size", nullptr, 1, 0x1p28,
          "The most entries in a cluster; 1 is loopy belief propagation. By default, the most that the budget allows"),
      plugin::real_option(
          "damping", nullptr, 0, 0.99,
          "The share of an old message in the new one. By default, none until the messages stop settling"),
      plugin::real_option(
          "tolerance", nullptr, 0, 1,
          "How far the clusters may disagree about a probability. By default 1e-6 for counts, and otherwise 1e-4"),
      plugin::integer_option("max_sweeps", nullptr, 1, 1e9,
                             "The most sweeps. By default, what the time allows, from 100 to 1000"),
      plugin::flag_option("bounds", nullptr,
                          "Bound log Z, and sample it. By default, when log Z is asked for without counts and a run "
                          "has a second or more"),
      plugin::integer_option("importance_samples", nullptr, 0, 1e12,
                             "Importance samples of log Z. By default, what the time allows, up to 100000"),
  };

  using State = belief_propagation::State;

  BeliefPropagation(const plugin::Problem& problem, plugin::Context context)
      : problem_(core::with_default_effort(supported(problem), context)),
        model_(problem.graph),
        leaves_(problem, problem.outputs, live_states(), {}),
        settings_(read_settings()),
        plan_(problem_, leaves_, settings_.bounds ? 60 : 30, option(kClusterSize), context) {
    if (wants(MRF_BEST)) incidence_.emplace(model_);
  }

  mrf_estimate estimate() const {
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

  State new_state(plugin::Context context) const {
    State state{core::Arena(plan_.arena_size, context), std::vector<double>(model_.variable_count),
                std::vector<double>(model_.variable_count)};
    if (settings_.bounds) state.sampler.emplace(leaves_.graph(), context.threads());
    if (wants(MRF_BEST)) {
      state.search.emplace(leaves_);
      state.incumbent.emplace(model_, *incidence_);
    }
    return state;
  }

  void run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const {
    const Run run{leaves_, plan_, settings_, context, state, query, answer};
    if ((query.outputs & ~MRF_BEST) != 0) {
      estimate_sums(run);
      if (settings_.bounds && answer.quality != MRF_EXACT) bound_log_z(run);
    }
    if ((query.outputs & MRF_BEST) != 0) find_best(run);
  }

 private:
  static const plugin::Problem& supported(const plugin::Problem& problem) {
    problem.require_outputs_within(MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS | MRF_BEST);
    if (problem.wants_exact != 0) throw Error(MRF_UNSUPPORTED, "it is exact only at the model's width");
    if ((problem.outputs & MRF_BEST) != 0 && (problem.best_count > 1 || problem.maximised_count > 0)) {
      throw Error(MRF_UNSUPPORTED, "it gives only the one best assignment of all the variables");
    }
    return problem;
  }

  core::Domains live_states() const {
    core::Domains domains(model_, problem_.evidence,
                          problem_.table_promise != MRF_TABLES_VARY ? problem_.log_tables : nullptr);
    if (domains.impossible()) throw_impossible();
    return domains;
  }

  bool wants(mrf_outputs outputs) const { return (problem_.outputs & outputs) != 0; }

  std::optional<double> option(Option index) const {
    return problem_.options[index].text != nullptr ? std::optional(problem_.options[index].number) : std::nullopt;
  }

  Settings read_settings() const {
    const bool bounds = wants(MRF_LOG_Z) && !wants(MRF_COUNTS) && problem_.time_limit >= problem_.run_count;
    return {.damping = option(kDamping),
            .tolerance = option(kTolerance).value_or(wants(MRF_COUNTS) ? 1e-6 : 1e-4),
            .max_sweeps = option(kMaxSweeps),
            .bounds = option(kBounds).value_or(bounds ? 1 : 0) != 0,
            .importance_samples = option(kImportanceSamples)};
  }

  plugin::Problem problem_;
  Graph model_;
  core::Leaves leaves_;
  Settings settings_;
  Plan plan_;
  std::optional<core::Incidence> incidence_;
};

}  // namespace
}  // namespace mrf::belief_propagation

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<mrf::belief_propagation::BeliefPropagation>(); }
