#include "core/training/train.h"

namespace mrf::core {
namespace {

constexpr double kTypicalEvaluations = 200;

double expected_evaluations(const TrainingJob& job, double typical) {
  return job.max_iterations > 0 ? std::min(typical, static_cast<double>(job.max_iterations) + 1) : typical;
}

// An approximate log Z may have kinks, at which the objective stops falling while its slope is still steep. A step
// along the steepest weight would gain about slope^2 / (2 curvature), which a run that has converged leaves tiny.
bool is_far_from_level(const plugin::Job& job, Likelihood& likelihood, Evaluation evaluation) {
  const FeatureScales scales = likelihood.feature_scales();
  double curvature = 0;
  for (size_t i = 0; i < scales.squares.size(); ++i)
    curvature = std::max(curvature, scales.squares[i] + scales.largest[i] + 2 * job.l2);
  const double allowed = std::max(1e-3, 10 * job.tolerance) * std::max(std::abs(evaluation.objective), 1.0);
  return evaluation.slope * evaluation.slope > 2 * curvature * allowed;
}

}  // namespace

std::vector<double> given_start(const plugin::Job& job) {
  const size_t count = job.features->weight_count;
  return job.start != nullptr ? std::vector<double>(job.start, job.start + count) : std::vector<double>(count);
}

std::unique_ptr<Likelihood> plan_smooth_likelihood(Context context, const TrainingJob& job, mrf_outputs outputs) {
  try {
    auto likelihood = std::make_unique<Likelihood>(context, job, job.training_examples(), outputs,
                                                   expected_evaluations(job, kTypicalEvaluations));
    if (likelihood->kind() != MRF_KIND_STOCHASTIC) return likelihood;
  } catch (const Error& error) {
    if (error.status() != MRF_UNSUPPORTED) throw;
  }
  return nullptr;
}

HeldOutFit held_out_likelihood(Context context, const TrainingJob& job) {
  if (job.held_out_count == 0) return nullptr;
  const auto likelihood = std::make_shared<Likelihood>(context, job, job.held_out_examples(), MRF_LOG_Z,
                                                       expected_evaluations(job, kTypicalEvaluations));
  return [likelihood](std::span<const double> weights) { return -likelihood->evaluate(weights, {}); };
}

void maximise_likelihood(Context context, const TrainingJob& job, Likelihood& likelihood, const char* method,
                         Optimiser& optimiser, std::vector<double> start, mrf_outcome& outcome) {
  run_training_loop(context, job, {method, optimiser, held_out_likelihood(context, job)}, std::move(start), outcome);
  outcome.quality = likelihood.quality();
  if (outcome.ending == MRF_ENDED_CONVERGED && likelihood.kind() != MRF_KIND_EXACT &&
      is_far_from_level(job, likelihood, optimiser.evaluation())) {
    outcome.ending = MRF_ENDED_STALLED;
  }
}

}  // namespace mrf::core
