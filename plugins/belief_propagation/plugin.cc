// Approximate inference by passing messages. docs/belief-propagation.md tells how the parts fit.
#include "mrf/plugin.hpp"

#include "core/search_effort.h"
#include "plugins/belief_propagation/edge_propagation.h"
#include "plugins/belief_propagation/marginal_map.h"

namespace mrf::belief_propagation {
namespace {

class BeliefPropagation {
 public:
  static constexpr const char* kName = "belief_propagation";
  static constexpr const char* kVersion = MRF_VERSION;
  static constexpr const char* kSummary = "Approximate, by messages between clusters as large as the budget allows";
  static constexpr std::array kOptions = kDeclaredOptions;
  static constexpr bool kTakesFactorWeights = true;

  struct State {
    std::optional<EdgePropagation::State> edges;
    std::optional<ClusterPropagation::State> clusters;
  };

  BeliefPropagation(const plugin::Problem& given, plugin::Context context) {
    given.require_outputs_within(MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS | MRF_BEST);
    if (given.wants_exact != 0) throw Error(MRF_UNSUPPORTED, "it is exact only at the model's width");
    plugin::Problem problem = core::with_default_effort(given, context);
    if ((problem.outputs & MRF_BEST) == 0) problem.best_count = problem.maximised_count = 0;
    if (problem.best_count > 1) throw Error(MRF_UNSUPPORTED, "it gives only the one best assignment");
    const Options options(problem.options);
    if (EdgePropagation::suits(problem, options)) {
      edges_.emplace(problem, options);
      return;
    }
    if (Graph(problem.graph).factor_weights != nullptr) throw Error(MRF_UNSUPPORTED, "clusters need plain tables");
    if (problem.maximised_count > 0) problem = marginal_map_.emplace(problem, options).problem_for_bound();
    clusters_.emplace(problem, options, context);
  }

  mrf_estimate estimate() const {
    if (edges_) return edges_->estimate();
    return marginal_map_ ? marginal_map_->estimate(clusters_->estimate()) : clusters_->estimate();
  }

  void compile(plugin::Context /*context*/) {
    if (edges_) edges_->compile();
  }

  State new_state(plugin::Context context) const {
    if (edges_) return {.edges = edges_->new_state(context)};
    return {.clusters = clusters_->new_state(context)};
  }

  void run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const {
    if (edges_) return edges_->run(context, *state.edges, query, answer);
    clusters_->run(context, *state.clusters, query, answer);
    if (marginal_map_ && (query.outputs & MRF_BEST) != 0) {
      marginal_map_->run(context, *clusters_, *state.clusters, query, answer);
    }
  }

 private:
  std::optional<EdgePropagation> edges_;
  std::optional<MarginalMap> marginal_map_;
  std::optional<ClusterPropagation> clusters_;
};

}  // namespace
}  // namespace mrf::belief_propagation

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<mrf::belief_propagation::BeliefPropagation>(); }
