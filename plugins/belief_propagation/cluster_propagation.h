// A program that passes messages between clusters whose size follows from the budget.
#pragma once

#include <optional>

#include "plugins/belief_propagation/run.h"

namespace mrf::belief_propagation {

class ClusterPropagation {
 public:
  using State = belief_propagation::State;

  ClusterPropagation(const plugin::Problem& problem, const Options& options, plugin::Context context);
  ClusterPropagation(const ClusterPropagation&) = delete;

  mrf_estimate estimate() const;
  State new_state(plugin::Context context) const;

  // It leaves out marginal MAP, of which it gives only the part that follows.
  void run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const;
  std::optional<double> bound_marginal_best(plugin::Context context, State& state, const mrf_query& query,
                                            int32_t* assignment) const;

 private:
  bool searches() const { return (problem_.outputs & MRF_BEST) != 0 && problem_.maximised_count == 0; }

  plugin::Problem problem_;
  Graph model_;
  core::Leaves leaves_;
  Settings settings_;
  Plan plan_;
  std::optional<core::Incidence> incidence_;
};

}  // namespace mrf::belief_propagation
