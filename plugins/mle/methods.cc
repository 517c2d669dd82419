#include "plugins/mle/methods.h"

#include <fmt/core.h>

#include "core/random.h"
#include "core/training/lbfgs.h"
#include "core/training/stochastic_descent.h"
#include "core/training/train.h"
#include "plugins/mle/proportional_fitting.h"
#include "plugins/mle/pseudo_likelihood.h"
#include "plugins/mle/row_covariance.h"
#include "plugins/mle/sampled_likelihood.h"

namespace mrf::mle {
namespace {

using plugin::Job;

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

// At zero, nothing tells the states of a hidden variable apart, and no gradient ever would.
std::vector<double> starting_weights(const Job& job) {
  std::vector<double> weights = core::given_start(job);
  if (job.start == nullptr && has_hidden_variable(job)) {
    core::Random random(job.seed);
    for (double& weight : weights) weight = random.uniform() - 0.5;
  }
  return weights;
}

core::HeldOutFit held_out_pseudo_likelihood(Context context, const Job& job, mrf_outcome& outcome) {
  if (job.held_out_count == 0) return nullptr;
  outcome.held_out_is_pseudo = 1;
  const auto loss = std::make_shared<PseudoLikelihood>(context, core::Features(job.features), Example(job.held_out[0]));
  return [loss](std::span<const double> weights) { return -loss->evaluate(weights, {}); };
}

std::unique_ptr<core::Likelihood> required_likelihood(Context context, const Job& job, const char* method) {
  auto likelihood = core::plan_smooth_likelihood(context, job);
  if (likelihood != nullptr) return likelihood;
  throw Error(MRF_UNSUPPORTED,
              fmt::format("{} needs log Z without noise, which {}; use the method pseudo or stochastic", method,
                          job.backend_is_named != 0 ? "this backend does not give for this model"
                                                    : "no backend gives for this model within the limits"));
}

// Once the weights are good enough to fill the gaps with, and again later, it starts afresh from the rows' covariance.
// An L1 penalty holds many weights at zero, of which that knows nothing.
class TableLbfgs : public core::Lbfgs {
 public:
  TableLbfgs(Context context, const Job& job, core::Likelihood& likelihood)
      : Lbfgs(context, likelihood, job.features->weight_count, {job.l1, job.l2}, job.tolerance),
        context_(context),
        job_(job),
        likelihood_(likelihood) {}

  std::optional<mrf_ending> step() override {
    if (job_.l1 == 0 && (steps_ == 16 || steps_ == 48 || steps_ == 144)) {
      restart_from(row_covariance(context_, job_, likelihood_.evaluator(), weights(), diagonal()));
    }
    const std::optional<mrf_ending> ending = Lbfgs::step();
    if (steps_ < UINT8_MAX) ++steps_;
    return ending;
  }

  void transfer(core::Archive& archive) override {
    archive(steps_);
    Lbfgs::transfer(archive);
  }

 private:
  Context context_;
  const Job& job_;
  core::Likelihood& likelihood_;
  uint8_t steps_ = 0;
};

void fit_by_lbfgs(Context context, const Job& job, core::Likelihood& likelihood, mrf_outcome& outcome) {
  TableLbfgs optimiser(context, job, likelihood);
  core::maximise_likelihood(context, job, likelihood, "lbfgs", optimiser, starting_weights(job), outcome);
}

void fit_by_ipf(Context context, const Job& job, mrf_outcome& outcome) {
  const auto likelihood = required_likelihood(context, job, "ipf");
  ProportionalFitting optimiser(context, job, *likelihood);
  core::maximise_likelihood(context, job, *likelihood, "ipf", optimiser, starting_weights(job), outcome);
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
  PseudoLikelihood loss(context, core::Features(job.features), Example(job.examples[0]));
  core::Lbfgs optimiser(context, loss, job.features->weight_count, {job.l1, job.l2}, job.tolerance);
  core::run_training_loop(context, job, {"pseudo", optimiser, held_out_pseudo_likelihood(context, job, outcome)},
                          core::given_start(job), outcome);
  outcome.log_likelihood = outcome.moment_gap = core::kUnknown;
}

// A rough maximum of the pseudo-likelihood is cheap, and near enough to spare the chains most of their way.
std::vector<double> start_for_sampling(Context context, const Job& job) {
  if (job.start != nullptr || job.resume != nullptr || incomplete_share(job) > 0.5) return starting_weights(job);
  PseudoLikelihood loss(context, core::Features(job.features), Example(job.examples[0]));
  core::Lbfgs optimiser(context, loss, job.features->weight_count, {job.l1, std::max(job.l2, 1.0)}, 1e-5);
  optimiser.start(core::given_start(job));
  for (int step = 0; step < 300 && !optimiser.step(); ++step) context.throw_if_stopped();
  return {optimiser.weights().begin(), optimiser.weights().end()};
}

void fit_by_sampling(Context context, const Job& job, mrf_outcome& outcome) {
  SampledLikelihood loss(context, job);
  core::StochasticDescent optimiser(context, loss, job.features->weight_count, {job.l1, job.l2},
                                    core::total_row_weight(job.training_examples()));
  core::run_training_loop(context, job, {"stochastic", optimiser, held_out_pseudo_likelihood(context, job, outcome)},
                          start_for_sampling(context, job), outcome);
}

// Whether Z can be had exactly. This is quick, where planning for each pattern of missing cells may not be.
bool has_exact_z(Context context, Job job) {
  mrf_example no_rows = Example(job.examples[0]);
  no_rows.row_count = 0;
  const mrf_example* const examples[] = {&no_rows};
  job.examples = examples;
  const auto likelihood = core::plan_smooth_likelihood(context, job);
  return likelihood != nullptr && likelihood->kind() == MRF_KIND_EXACT;
}

// The likelihood itself, if a backend has it exactly or the user chose one that has it smoothly. Failing that, the
// pseudo-likelihood, if it wastes no rows; and otherwise sampling.
void fit_by_what_works(Context context, const Job& job, mrf_outcome& outcome) {
  const bool named = job.backend_is_named != 0;
  std::unique_ptr<core::Likelihood> likelihood;
  const bool complete = incomplete_share(job) == 0;
  try {
    if (named || complete || has_exact_z(context, job)) likelihood = core::plan_smooth_likelihood(context, job);
  } catch (const Error& error) {
    if (named || error.status() != MRF_TOO_LARGE) throw;
  }
  if (likelihood != nullptr && (named || likelihood->kind() == MRF_KIND_EXACT)) {
    return fit_by_lbfgs(context, job, *likelihood, outcome);
  }
  likelihood.reset();
  if (named) return fit_by_sampling(context, job, outcome);
  context.log(MRF_LOG_INFO, fmt::format("Exact inference does not fit the limits, so the method is {}.",
                                        complete ? "pseudo" : "stochastic"));
  (complete ? fit_by_pseudo_likelihood : fit_by_sampling)(context, job, outcome);
}

}  // namespace

void fit(Method method, Context context, const Job& job, mrf_outcome& outcome) {
  switch (method) {
    case Method::kAuto:
      return fit_by_what_works(context, job, outcome);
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
