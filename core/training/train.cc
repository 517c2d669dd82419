#include "core/training/train.h"

#include "core/training/stochastic_descent.h"
#include "core/training/warm_up.h"

namespace mrf::core {
namespace {

constexpr double kTypicalEvaluations = 200;

double expected_evaluations(const plugin::Job& job, double typical) {
  return job.max_iterations > 0 ? std::min(typical, static_cast<double>(job.max_iterations) + 1) : typical;
}

}  // namespace

std::vector<double> given_start(const plugin::Job& job) {
  const size_t count = job.features->weight_count;
  return job.start != nullptr ? std::vector<double>(job.start, job.start + count) : std::vector<double>(count);
}

std::unique_ptr<Likelihood> plan_smooth_likelihood(Context context, const plugin::Job& job) {
  try {
    auto likelihood = std::make_unique<Likelihood>(context, job, job.training_examples(), MRF_LOG_Z | MRF_COUNTS,
                                                   expected_evaluations(job, kTypicalEvaluations));
    if (likelihood->kind() != MRF_KIND_STOCHASTIC) return likelihood;
  } catch (const Error& error) {
    if (error.status() != MRF_UNSUPPORTED) throw;
  }
  return nullptr;
}

HeldOutFit held_out_likelihood(Context context, const plugin::Job& job) {
  if (job.held_out_count == 0) return nullptr;
  const auto likelihood = std::make_shared<Likelihood>(context, job, job.held_out_examples(), MRF_LOG_Z,
                                                       expected_evaluations(job, kTypicalEvaluations));
  return [likelihood](std::span<const double> weights) { return -likelihood->evaluate(weights, {}); };
}

void train_by_lbfgs(Context context, const plugin::Job& job, Likelihood& likelihood, std::vector<double> start,
                    mrf_outcome& outcome) {
  WarmedLbfgs optimiser(context, job, likelihood);
  run_training_loop(context, job, {"lbfgs", optimiser, held_out_likelihood(context, job)}, std::move(start), outcome);
  outcome.quality = likelihood.quality();
}

void train_by_sampling(Context context, const plugin::Job& job, mrf_outcome& outcome) {
  if (job.held_out_count > 0) context.warn("The held-out examples are not scored, since the backend only samples.");
  // The plan ignores `max_iterations`, so that a run that resumes with more of them has the same chains.
  Likelihood likelihood(context, job, job.training_examples(), MRF_COUNTS, StochasticDescent::kTypicalSteps);
  StochasticDescent optimiser(context, likelihood, job.features->weight_count, {job.l1, job.l2},
                              total_row_weight(job.training_examples()));
  run_training_loop(context, job, {"stochastic", optimiser}, given_start(job), outcome);
}

void train_by_likelihood(Context context, const plugin::Job& job, mrf_outcome& outcome) {
  if (const auto likelihood = plan_smooth_likelihood(context, job)) {
    return train_by_lbfgs(context, job, *likelihood, given_start(job), outcome);
  }
  train_by_sampling(context, job, outcome);
}

}  // namespace mrf::core
