#include "plugins/crf/train.h"

#include "core/training/stochastic_descent.h"
#include "core/training/train.h"
#include "plugins/crf/warm_up.h"

namespace mrf::crf {

void train_by_sampling(plugin::Context context, const plugin::Job& job, mrf_outcome& outcome) {
  if (job.held_out_count > 0) context.warn("The held-out examples are not scored, since the backend only samples.");
  // The plan ignores `max_iterations`, so that a run that resumes with more of them has the same chains.
  core::Likelihood likelihood(context, job, job.training_examples(), MRF_COUNTS,
                              core::StochasticDescent::kTypicalSteps);
  core::StochasticDescent optimiser(context, likelihood, job.features->weight_count, {job.l1, job.l2},
                                    core::total_row_weight(job.training_examples()));
  core::run_training_loop(context, job, {"stochastic", optimiser}, core::given_start(job), outcome);
}

void train_by_likelihood(plugin::Context context, const plugin::Job& job, mrf_outcome& outcome) {
  const auto likelihood = core::plan_smooth_likelihood(context, job);
  if (likelihood == nullptr) return train_by_sampling(context, job, outcome);
  WarmedLbfgs optimiser(context, job, *likelihood);
  core::maximise_likelihood(context, job, *likelihood, "lbfgs", optimiser, core::given_start(job), outcome);
}

}  // namespace mrf::crf
