#include "core/training/train.h"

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

std::unique_ptr<Likelihood> plan_smooth_likelihood(Context context, const plugin::Job& job, mrf_outputs outputs) {
  try {
    auto likelihood = std::make_unique<Likelihood>(context, job, job.training_examples(), outputs,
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

void maximise_likelihood(Context context, const plugin::Job& job, const Likelihood& likelihood, const char* method,
                         Optimiser& optimiser, std::vector<double> start, mrf_outcome& outcome) {
  run_training_loop(context, job, {method, optimiser, held_out_likelihood(context, job)}, std::move(start), outcome);
  outcome.quality = likelihood.quality();
}

}  // namespace mrf::core
