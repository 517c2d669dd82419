#include "plugins/mle/methods.h"

#include <fmt/format.h>
#include <utility>

#include "core/training/expectation_maximisation.h"
#include "core/training/lbfgs.h"
#include "core/training/pseudo_likelihood.h"
#include "core/training/stochastic_descent.h"
#include "core/training/train.h"
#include "plugins/mle/best_of_starts.h"
#include "plugins/mle/proportional_fitting.h"
#include "plugins/mle/random_start.h"
#include "plugins/mle/sampled_likelihood.h"
#include "plugins/mle/table_lbfgs.h"

namespace mrf::mle {
namespace {

// The share of the rows' weight in those that have something missing.
double incomplete_share(const Job& job) {
  const Example data(job.examples[0]);
  double weight = 0;
  for (size_t row = 0; row < data.row_count; ++row)
    weight += core::is_complete(data.row(row)) ? 0 : data.row_weight(row);
  return weight / core::total_row_weight(job.training_examples());
}

bool has_hidden_variable(const Job& job) {
  const Example data(job.examples[0]);
  for (uint32_t variable = 0; variable < data.graph->variable_count; ++variable) {
    size_t row = 0;
    while (row < data.row_count && data.row(row)[variable] < 0) ++row;
    if (row == data.row_count) return true;
  }
  return false;
}

std::vector<double> starting_weights(Context context, const Job& job) {
  return job.resume == nullptr && starts_at_a_saddle(job) ? random_start(context, job, 0) : core::given_start(job);
}

// Complete rows have one maximum, so one start is as good as many.
uint64_t start_count(const Job& job, core::Likelihood& likelihood) {
  if (job.resume != nullptr || incomplete_share(job) == 0) return 1;
  return job.restarts ? *job.restarts : default_start_count(job, likelihood);
}

core::HeldOutFit held_out_pseudo_likelihood(Context context, const Job& job, mrf_outcome& outcome) {
  if (job.held_out_count == 0) return nullptr;
  outcome.held_out_is_pseudo = 1;
  const auto loss =
      std::make_shared<core::PseudoLikelihood>(context, core::Features(job.features), Example(job.held_out[0]));
  return [loss](std::span<const double> weights) { return -loss->evaluate(weights, {}); };
}

std::unique_ptr<core::Likelihood> plan_if_exact(Context context, const Job& job) {
  try {
    auto likelihood = core::plan_smooth_likelihood(context, job);
    if (likelihood != nullptr && likelihood->kind() == MRF_KIND_EXACT) return likelihood;
  } catch (const Error& error) {
    if (error.status() != MRF_TOO_LARGE) throw;
  }
  return nullptr;
}

// Null if it does not fit. Z comes first, since that is quick to plan for, and no row with gaps costs more. The rows
// differ widely in cost, so each may take as long as Z may, and only their sum is judged. Sampling would have to sum
// them out many times as well, so it is enough that the time allows a few dozen evaluations.
std::unique_ptr<core::Likelihood> plan_exact_likelihood(Context context, Job job) {
  constexpr double kLeastEvaluations = 25;
  if (incomplete_share(job) == 0) return plan_if_exact(context, job);
  const double seconds = job.time_limit;
  mrf_example no_rows = Example(job.examples[0]);
  const auto row_count = static_cast<double>(std::exchange(no_rows.row_count, 0));
  const mrf_example* const only_z[] = {&no_rows};
  Job of_z = job;
  of_z.examples = only_z;
  if (plan_if_exact(context, of_z) == nullptr) return nullptr;
  job.time_limit *= row_count;
  auto likelihood = plan_if_exact(context, job);
  return likelihood != nullptr && kLeastEvaluations * likelihood->seconds() <= seconds ? std::move(likelihood)
                                                                                       : nullptr;
}

// Exact if it can be, and null if the backend can only sample.
std::unique_ptr<core::Likelihood> plan_likelihood(Context context, const Job& job) {
  const bool has_choice = job.backend_is_named == 0 && incomplete_share(job) > 0;
  auto likelihood = has_choice ? plan_exact_likelihood(context, job) : nullptr;
  return likelihood != nullptr ? std::move(likelihood) : core::plan_smooth_likelihood(context, job);
}

std::unique_ptr<core::Likelihood> required_likelihood(Context context, const Job& job, const char* method) {
  if (auto likelihood = plan_likelihood(context, job)) return likelihood;
  throw Error(MRF_UNSUPPORTED,
              fmt::format("{} needs log Z without noise, which {}; use the method pseudo or stochastic", method,
                          job.backend_is_named != 0 ? "this backend does not give for this model"
                                                    : "no backend gives for this model within the limits"));
}

BestOfStarts lbfgs_from(uint64_t start_count, Context context, const Job& job, core::Likelihood& likelihood) {
  return {context, job, start_count,
          [context, &job, &likelihood] { return std::make_unique<TableLbfgs>(context, job, likelihood); }};
}

void fit_by_lbfgs(Context context, const Job& job, core::Likelihood& likelihood, mrf_outcome& outcome) {
  BestOfStarts optimiser = lbfgs_from(start_count(job, likelihood), context, job, likelihood);
  core::maximise_likelihood(context, job, likelihood, "lbfgs", optimiser, starting_weights(context, job), outcome);
}

// L-BFGS finds the hill, if there are several starts.
void fit_by_ipf(Context context, const Job& job, mrf_outcome& outcome) {
  const auto likelihood = required_likelihood(context, job, "ipf");
  ProportionalFitting optimiser(context, job, *likelihood);
  std::vector<double> start = starting_weights(context, job);
  if (const uint64_t count = start_count(job, *likelihood); count > 1) {
    BestOfStarts scout = lbfgs_from(count, context, job, *likelihood);
    scout.start(start);
    start.assign(scout.weights().begin(), scout.weights().end());
  }
  core::maximise_likelihood(context, job, *likelihood, "ipf", optimiser, std::move(start), outcome);
}

void fit_by_pseudo_likelihood(Context context, const Job& job, mrf_outcome& outcome) {
  if (has_hidden_variable(job)) {
    throw Error(MRF_UNSUPPORTED,
                "pseudo-likelihood cannot sum out a hidden variable; use the method lbfgs or stochastic");
  }
  if (const double share = incomplete_share(job); share > 0) {
    context.warn(
        fmt::format("{:.3g}% of the rows have a missing cell. Pseudo-likelihood leaves out that variable and its "
                    "neighbours there; the other methods sum it out.",
                    100 * share));
  }
  core::PseudoLikelihood loss(context, core::Features(job.features), Example(job.examples[0]));
  core::Lbfgs optimiser(context, loss, job.features->weight_count, {job.l1, job.l2}, job.tolerance);
  core::run_training_loop(context, job, {"pseudo", optimiser, held_out_pseudo_likelihood(context, job, outcome)},
                          core::given_start(job), outcome);
  outcome.log_likelihood = outcome.moment_gap = core::kUnknown;
}

// A rough maximum of the pseudo-likelihood is cheap, and near enough to spare the chains most of their way.
std::vector<double> start_for_sampling(Context context, const Job& job) {
  if (job.start != nullptr || job.resume != nullptr || incomplete_share(job) > 0.5)
    return starting_weights(context, job);
  core::PseudoLikelihood loss(context, core::Features(job.features), Example(job.examples[0]));
  core::Lbfgs optimiser(context, loss, job.features->weight_count, {job.l1, std::max(job.l2, 1.0)}, 1e-5);
  optimiser.start(core::given_start(job));
  for (int step = 0; step < 300 && !optimiser.step(); ++step) context.throw_if_stopped();
  return {optimiser.weights().begin(), optimiser.weights().end()};
}

void fit_by_sampling(Context context, const Job& job, mrf_outcome& outcome) {
  if (job.restarts > 1 && incomplete_share(job) > 0) {
    context.warn("The method stochastic has no objective to compare starts by, so it makes only one.");
  }
  SampledLikelihood loss(context, job);
  core::StochasticDescent optimiser(context, loss, job.features->weight_count, {job.l1, job.l2},
                                    core::total_row_weight(job.training_examples()));
  core::run_training_loop(context, job, {"stochastic", optimiser, held_out_pseudo_likelihood(context, job, outcome)},
                          start_for_sampling(context, job), outcome);
}

// The other way loses the directions, so with no deadline exact counts may take an hour and not a minute.
std::unique_ptr<core::Likelihood> plan_expected_counts(Context context, Job job) {
  if (std::isinf(context.seconds_left())) job.time_limit *= 60;
  return plan_likelihood(context, job);
}

void fit_conditional_tables(Context context, const Job& job, core::Likelihood& likelihood, mrf_outcome& outcome) {
  BestOfStarts optimiser(context, job, start_count(job, likelihood),
                         [&] { return std::make_unique<core::ExpectationMaximisation>(job, likelihood); });
  core::maximise_likelihood(context, job, likelihood, incomplete_share(job) > 0 ? "em" : "counting", optimiser,
                            starting_weights(context, job), outcome);
  outcome.directed = 1;
  const size_t unseen = dynamic_cast<const core::ExpectationMaximisation&>(optimiser.best()).unseen_row_count();
  if (unseen == 0) return;
  context.warn(fmt::format(
      "No row of the data has {} of the combinations of parents' states. The child is uniform there.", unseen));
}

// A run that resumes keeps its method.
bool keeps_directions(Method method, const Job& job) {
  const std::string resumed = core::method_to_resume(job);
  return job.children != nullptr && method == Method::kAuto &&
         (resumed.empty() || resumed == "em" || resumed == "counting");
}

// The likelihood itself, if a backend has it exactly or the user chose one that has it smoothly. Failing that, the
// pseudo-likelihood, if it wastes no rows; and otherwise sampling. A run that resumes keeps its method.
void fit_by_auto_method(Context context, const Job& job, mrf_outcome& outcome) {
  const std::string resumed = core::method_to_resume(job);
  if (resumed == "stochastic") return fit_by_sampling(context, job, outcome);
  if (job.backend_is_named != 0) {
    const auto likelihood = core::plan_smooth_likelihood(context, job);
    return likelihood != nullptr ? fit_by_lbfgs(context, job, *likelihood, outcome)
                                 : fit_by_sampling(context, job, outcome);
  }
  try {
    if (const auto likelihood = plan_exact_likelihood(context, job))
      return fit_by_lbfgs(context, job, *likelihood, outcome);
  } catch (const Error& error) {
    if (error.status() != MRF_TOO_LARGE) throw;
  }
  const bool complete = incomplete_share(job) == 0;
  context.log(MRF_LOG_INFO, fmt::format("Exact inference does not fit the limits, so the method is {}.",
                                        complete ? "pseudo" : "stochastic"));
  (complete ? fit_by_pseudo_likelihood : fit_by_sampling)(context, job, outcome);
}

}  // namespace

void fit(Method method, Context context, Job job, mrf_outcome& outcome) {
  job.is_normalised = keeps_directions(method, job);
  if (const auto likelihood = job.is_normalised ? plan_expected_counts(context, job) : nullptr) {
    return fit_conditional_tables(context, job, *likelihood, outcome);
  }
  job.is_normalised = false;
  switch (method) {
    case Method::kAuto:
      return fit_by_auto_method(context, job, outcome);
    case Method::kLbfgs:
      return fit_by_lbfgs(context, job, *required_likelihood(context, job, "lbfgs"), outcome);
    case Method::kIpf:
      return fit_by_ipf(context, job, outcome);
    case Method::kPseudo:
      return fit_by_pseudo_likelihood(context, job, outcome);
    case Method::kStochastic:
      return fit_by_sampling(context, job, outcome);
  }
}

}  // namespace mrf::mle
