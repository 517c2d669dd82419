// The best assignment of a pairwise model, by minimum cuts. docs/labelling.md says which models suit it.
#include "mrf/plugin.hpp"

#include <optional>

#include "core/log_space.h"
#include "plugins/graph_cut/expansion.h"
#include "plugins/graph_cut/recognition.h"

namespace mrf::graph_cut {
namespace {

class GraphCut {
 public:
  static constexpr const char* kName = "graph_cut";
  static constexpr const char* kVersion = MRF_VERSION;
  static constexpr const char* kSummary = "The best assignment by minimum cuts, for pairwise models of any width";
  static constexpr bool kTakesFactorWeights = true;

  using State = Mover;

  GraphCut(const plugin::Problem& problem, plugin::Context /*context*/) : graph_(problem.graph) {
    problem.require_outputs_within(MRF_BEST);
    if (problem.best_count != 1 || problem.maximised_count > 0) {
      throw Error(MRF_UNSUPPORTED, "it gives only the one best assignment of all the variables");
    }
    for (uint32_t factor = 0; factor < graph_.factor_count; ++factor) {
      if (graph_.scope(factor).size() > 2) throw Error(MRF_UNSUPPORTED, "a factor has more than two variables");
      edge_count_ += graph_.scope(factor).size() / 2;
    }
    if (problem.log_tables == nullptr) return;
    const core::Domains domains(graph_, problem.evidence, problem.log_tables);
    Candidates choices(graph_.variable_count);
    needs_one_cut_ = domains.impossible() || choose_for_one_cut(graph_, problem.log_tables, domains, choices);
    is_exact_ = needs_one_cut_ && problem.table_promise == MRF_TABLES_CONSTANT;
    smoothness_ = needs_one_cut_ ? Smoothness::kMetric : smoothness_of(graph_, problem.log_tables);
  }

  mrf_estimate estimate() const {
    constexpr double kUsualCycles = 5;
    const double variables = graph_.variable_count;
    const auto arcs = 2 * static_cast<double>(edge_count_);
    const double cuts = needs_one_cut_ ? 3 : kUsualCycles * core::most_states(graph_);  // The one is a hard one.
    auto cost = sized<mrf_estimate>();
    cost.kind = is_exact_ ? MRF_KIND_EXACT : MRF_KIND_APPROXIMATE;
    cost.seconds = 1e-6 + 2e-8 * cuts * (variables + graph_.factor_count);
    cost.program_bytes = 4 * variables + 10 * arcs;
    cost.state_bytes = MaxFlow::bytes(variables, arcs) + 52 * variables + 8.0 * graph_.table_count;
    cost.error = is_exact_ ? 0 : smoothness_ == Smoothness::kNone ? 0.6 : 5e-4;
    return cost;
  }

  void compile(plugin::Context /*context*/) { network_.emplace(graph_); }

  State new_state(plugin::Context /*context*/) const { return {graph_, *network_}; }

  void run(plugin::Context context, State& mover, const mrf_query& query, mrf_answer& answer) const {
    const core::Domains domains(graph_, query.evidence, query.log_tables);
    if (domains.impossible()) throw_impossible();
    if (choose_for_one_cut(graph_, query.log_tables, domains, mover.choices)) {
      if (!mover.find(context, query.log_tables, HUGE_VAL)) throw Error(MRF_STOPPED, "stopped");
      mover.make();
      answer.quality = MRF_EXACT;
    } else {
      answer.quality = expand(context, query, domains, mover);
    }
    answer.outputs = MRF_BEST;
    answer.best_count = 1;
    std::ranges::copy(mover.choices.kept, answer.best);
    answer.best_log_measures[0] = graph_.log_measure(query.log_tables, answer.best);
    if (answer.best_log_measures[0] != core::kLogZero) return;
    context.throw_if_stopped();
    throw Error(MRF_UNSUPPORTED,
                "its moves found no assignment that the zeros allow; give a start, or use another backend");
  }

 private:
  mrf_quality expand(plugin::Context context, const mrf_query& query, const core::Domains& domains,
                     Mover& mover) const {
    if (!expand_labels(context, graph_, query, domains, mover)) {
      context.warn("The moves were stopped before they had finished; give a longer time limit.");
      return MRF_UNCONVERGED;
    }
    if (smoothness_of(graph_, query.log_tables) != Smoothness::kNone) return MRF_CONVERGED;
    context.warn(
        "The edges have zeros or do not favour equal labels, so a much better assignment may exist; try another "
        "backend.");
    return MRF_UNCONVERGED;
  }

  Graph graph_;
  size_t edge_count_ = 0;
  bool needs_one_cut_ = false;  // By the problem's tables, like the smoothness.
  bool is_exact_ = false;
  Smoothness smoothness_ = Smoothness::kNone;
  std::optional<FlowNetwork> network_;
};

}  // namespace
}  // namespace mrf::graph_cut

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<mrf::graph_cut::GraphCut>(); }
