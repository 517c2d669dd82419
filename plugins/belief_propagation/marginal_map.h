// Marginal MAP within a budget: the best states of some variables, with the rest summed out.
//
// It starts from the best full assignment cut short, from each variable's likeliest state, and from what weighted
// mini-buckets favour, which also give an upper bound. Then it improves blocks of the variables exactly, larger and
// larger ones, until the time is up or nothing can be better.
#pragma once

#include "plugins/belief_propagation/cluster_propagation.h"

namespace mrf::belief_propagation {

class MarginalMap {
 public:
  MarginalMap(const plugin::Problem& problem, const Options& options);

  // The mini-buckets' share of the budget. The other steps depend on the evidence, so each run plans them for itself.
  plugin::Problem problem_for_bound() const;
  mrf_estimate estimate(mrf_estimate of_bound) const;

  void run(plugin::Context context, const ClusterPropagation& bound, State& state, const mrf_query& query,
           mrf_answer& answer) const;

 private:
  class Attempt;

  plugin::Problem problem_;
  Options options_;
  core::Incidence incidence_;
  double step_bytes_;
};

}  // namespace mrf::belief_propagation
