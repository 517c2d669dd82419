#include "host/learning/external_objective.h"

#include <bit>

#include "core/training/expectation_maximisation.h"
#include "core/training/fisher_block.h"
#include "core/training/lbfgs.h"
#include "core/training/stochastic_descent.h"
#include "core/training/train.h"
#include "host/learning/shard.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime {
namespace {

// A start that is given is taken to be near enough to the optimum that the examples' gradients tell the curvature. If
// the objective then falls by a tenth, it was not, and the block is estimated again after 8, 24 or 56 steps and so on.
class BlockedLbfgs : public core::Lbfgs {
 public:
  BlockedLbfgs(Context context, const plugin::Job& job, ExternalLoss& loss, double row_weight)
      : Lbfgs(context, loss, job.features->weight_count, {job.l1, job.l2}, job.tolerance),
        job_(job),
        loss_(loss),
        row_weight_(row_weight) {}

  void start(std::vector<double> first) override {
    Lbfgs::start(std::move(first));
    if (job_.conditional != 0 && job_.start != nullptr) stale_below_ = INFINITY;
  }

  std::optional<mrf_ending> step() override {
    if (evaluation().objective < stale_below_ && std::has_single_bit(steps_ + kFirstWait)) estimate_block();
    ++steps_;
    return Lbfgs::step();
  }

  void transfer(core::Archive& archive) override {
    archive(stale_below_, steps_);
    Lbfgs::transfer(archive);
  }

 private:
  static constexpr uint64_t kFirstWait = 8;

  void estimate_block() {
    stale_below_ = 0.9 * evaluation().objective;
    restart_from(core::fisher_block(
        weights(), diagonal(), {job_.l1, job_.l2}, static_cast<size_t>(std::min(row_weight_, 1e9)), {},
        [&](std::span<const uint32_t> chosen) { return loss_.outer_products(weights(), chosen); }));
  }

  const plugin::Job& job_;
  ExternalLoss& loss_;
  double row_weight_;
  double stale_below_ = -INFINITY;  // An objective under this calls for a new block.
  uint64_t steps_ = 0;
};

void require_finite(std::span<const double> sums) {
  if (!std::ranges::all_of(sums, [](double sum) { return std::isfinite(sum); }))
    fail(MRF_INVALID, "the objective gave a sum that is not finite");
}

}  // namespace

Objective::Objective(const mrf_objective* given)
    : mrf_objective(c_options(&required(given, "objective"), "mrf_objective")) {
  required(sum, "the objective's function");
  method = method_named(method);
  if (!(row_weight > 0)) fail(MRF_INVALID, "there are no rows to learn from");
}

mrf_sums ExternalLoss::ask(const double* weights, mrf_sums sums) {
  context_.throw_if_stopped();
  sums.size = sizeof(mrf_sums);
  sums.quality = MRF_EXACT;
  check(objective_.sum(objective_.data, weights, &sums));
  return sums;
}

double ExternalLoss::evaluate(std::span<const double> weights, std::span<double> gradient) {
  std::ranges::fill(gradient, 0.0);
  const mrf_sums sums = ask(weights.data(), {.gradient = gradient.data()});
  require_finite(gradient);
  for (double& slope : gradient) slope *= scale_;
  quality_ = sums.quality;
  return scale_ * sums.loss;
}

core::FeatureScales& ExternalLoss::feature_scales() {
  if (scales_) return *scales_;
  core::FeatureScales scales(objective_.weight_count);
  ask(nullptr, {.squares = scales.squares.data(), .largest = scales.largest.data()});
  return scales_.emplace(std::move(scales));
}

double ExternalLoss::largest_value() {
  double largest = 0;
  for (const double square : feature_scales().largest) largest = std::max(largest, square);
  return std::sqrt(largest);
}

std::vector<double> ExternalLoss::curvatures() {
  core::FeatureScales scales = std::move(feature_scales());
  scales_.reset();
  for (double& square : scales.squares) square *= scale_;
  std::vector<double> found = core::curvatures_from(context_, std::move(scales), objective_.conditional != 0);
  require_finite(found);
  return found;
}

double ExternalLoss::held_out_fit(std::span<const double> weights) {
  return -ask(weights.data(), {.held_out = 1}).loss;
}

std::vector<double> ExternalLoss::outer_products(std::span<const double> weights, std::span<const uint32_t> chosen) {
  std::vector<double> triangle(core::DenseBlock::row_start(chosen.size()));
  ask(weights.data(),
      {.block = chosen.data(), .block_size = static_cast<uint32_t>(chosen.size()), .products = triangle.data()});
  require_finite(triangle);
  for (double& product : triangle) product *= scale_;
  return triangle;
}

namespace {

void run_loop(Context context, plugin::Job job, const Objective& objective, mrf_outcome& outcome) {
  const double row_weight = core::total_row_weight(job.training_examples());
  ExternalLoss loss(context, objective, row_weight / objective.row_weight);
  if (job.tolerance == 0) {
    job.tolerance =
        job.conditional != 0 ? core::default_conditional_tolerance(loss.largest_value()) : core::kDefaultTolerance;
  }
  std::unique_ptr<core::Optimiser> optimiser;
  if (objective.is("em")) {
    if (job.children == nullptr)
      fail(MRF_INVALID, "the method em is for a Bayesian network whose tables can stay conditional");
    optimiser = std::make_unique<core::ExpectationMaximisation>(job, loss);
    outcome.directed = 1;
  } else if (objective.is("stochastic")) {
    optimiser = std::make_unique<core::StochasticDescent>(context, loss, job.features->weight_count,
                                                          core::Penalty{job.l1, job.l2}, row_weight);
  } else {
    optimiser = std::make_unique<BlockedLbfgs>(context, job, loss, objective.row_weight);
  }
  core::Method method = {objective.method, *optimiser};
  if (job.held_out_count > 0)
    method.held_out_fit = [&](std::span<const double> weights) { return loss.held_out_fit(weights); };
  core::run_training_loop(context, job, method, core::given_start(job), outcome);
  outcome.held_out_is_pseudo = objective.is("pseudo") || objective.is("stochastic") ? 1 : 0;
  if (objective.is("pseudo")) outcome.log_likelihood = outcome.moment_gap = core::kUnknown;
  if (!objective.is("stochastic")) outcome.quality = loss.quality();
}

}  // namespace

void minimise(Context context, const plugin::Job& job, const Objective& objective, mrf_outcome& outcome) {
  try {
    run_loop(context, job, objective, outcome);
  } catch (const Error& error) {
    // It was stopped before the first evaluation. The start of a conditional model may be a long warm-up's work.
    if (error.status() != MRF_STOPPED || job.conditional == 0 || job.start == nullptr || job.resume != nullptr) throw;
    std::copy_n(job.start, objective.weight_count, outcome.weights);
    outcome.ending = MRF_ENDED_INTERRUPTED;
    outcome.method = objective.method;
    outcome.objective = outcome.log_likelihood = outcome.moment_gap = outcome.held_out = core::kUnknown;
  }
}

}  // namespace mrf::runtime
