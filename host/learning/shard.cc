#include "host/learning/shard.h"

#include "core/training/batch_descent.h"
#include "core/training/fisher_block.h"
#include "core/training/pseudo_likelihood.h"
#include "core/training/stochastic_descent.h"
#include "core/training/train.h"
#include "host/learning/job_check.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime {
namespace {

// A shard outlives the call that makes it, so it keeps no monitor.
TrainingRun lasting_run(const Host& host, const mrf_shard_options* options) {
  const mrf_training_options given =
      c_options(c_options(options, "mrf_shard_options").training, "mrf_training_options");
  const mrf_training_options lasting = {
      .size = sizeof(mrf_training_options), .backend = given.backend, .seed = given.seed};
  return {host, &lasting};
}

std::span<const double> finite_weights(const double* weights, size_t count) {
  const std::span given = c_array(weights, count, "weights");
  check_finite(weights, 0, count, "weights");
  return given;
}

}  // namespace

const char* method_named(const char* name) {
  const std::string_view given = name != nullptr ? name : "lbfgs";
  for (const char* method : {"lbfgs", "em", "stochastic", "pseudo"}) {
    if (given == method) return method;
  }
  fail(MRF_UNSUPPORTED, "the method {} cannot be split among shards; there are lbfgs, pseudo, stochastic and em",
       given);
}

Shard::Shard(std::shared_ptr<const Host> host, ShardSource source, const mrf_shard_options* options)
    : host_(std::move(host)),
      source_(std::move(source)),
      run_(lasting_run(*host_, options)),
      backend_(run_.backend()),
      noting_(run_.call().context(), unheard_, {.quiet = true}),
      job_(run_.job_for(source_.data, backend_)) {
  const mrf_shard_options given = c_options(options, "mrf_shard_options");
  job_.is_normalised = source_.part != ShardSource::kWhole;
  is_held_out_ = given.held_out != 0;
  method_ = method_named(given.method);
  facts_.weight_count = job_.features->weight_count;
  if (source_.numbers.empty()) {
    source_.numbers.resize(facts_.weight_count);
    std::iota(source_.numbers.begin(), source_.numbers.end(), 0);
  }
  facts_.weights = source_.numbers.data();
  const double row_weight = core::total_row_weight(job_.training_examples());
  if (row_weight > 0) plan();
  facts_.row_weight = source_.part == ShardSource::kZAlone ? 0 : row_weight;
  facts_.kind = likelihood_ != nullptr ? likelihood_->kind() : MRF_KIND_EXACT;
}

void Shard::plan() {
  const Context context(noting_.get());
  if (method_ == "pseudo") {
    if (source_.part != ShardSource::kRowsAlone) fail(MRF_UNSUPPORTED, "only a shard of rows has a pseudo-likelihood");
    loss_ = std::make_unique<core::PseudoLikelihood>(context, core::Features(job_.features),
                                                     core::Example(job_.examples[0]));
    return;
  }
  std::unique_ptr<core::Likelihood> likelihood;
  if (method_ == "stochastic") {
    likelihood = std::make_unique<core::Likelihood>(context, job_, job_.training_examples(), MRF_COUNTS,
                                                    core::StochasticDescent::kTypicalSteps);
  } else {
    likelihood = core::plan_smooth_likelihood(context, job_, is_held_out_ ? MRF_LOG_Z : MRF_LOG_Z | MRF_COUNTS);
  }
  if (likelihood == nullptr)
    fail(MRF_UNSUPPORTED, "{} needs log Z without noise, which no backend gives within the limits", method_);
  likelihood_ = likelihood.get();
  loss_ = std::move(likelihood);
}

void Shard::sum(const double* weights, mrf_sums& sums) {
  const size_t count = facts_.weight_count;
  sums.loss = 0;
  sums.quality = MRF_EXACT;
  if (loss_ == nullptr) return;
  if (sums.squares != nullptr) {
    if (likelihood_ == nullptr || source_.part == ShardSource::kZAlone) return;
    const core::FeatureScales scales = likelihood_->feature_scales();
    std::ranges::copy(scales.squares, sums.squares);
    std::ranges::copy(scales.largest, &required(sums.largest, "largest"));
    return;
  }
  const std::span given = finite_weights(weights, count);
  if (is_held_out_ && (sums.gradient != nullptr || sums.block != nullptr))
    fail(MRF_INVALID, "a held-out shard gives only its loss");
  if (sums.block != nullptr) return sum_products(given, sums);
  const std::span gradient(sums.gradient, sums.gradient != nullptr ? count : 0);
  sums.loss = run_.call().run([&] { return loss_->evaluate(given, gradient); });
  if (likelihood_ != nullptr) sums.quality = likelihood_->quality();
  if (source_.part != ShardSource::kZAlone) return;
  sums.loss = -sums.loss;
  for (double& slope : gradient) slope = -slope;
}

void Shard::sum_products(std::span<const double> weights, const mrf_sums& sums) {
  if (likelihood_ == nullptr || source_.part != ShardSource::kWhole) return;
  std::vector<uint32_t> chosen;
  std::vector<size_t> places;  // Of those in the block.
  for (size_t place = 0; place < sums.block_size; ++place) {
    if (place > 0 && sums.block[place] <= sums.block[place - 1]) fail(MRF_INVALID, "the block's weights must rise");
    const auto found = std::ranges::lower_bound(source_.numbers, sums.block[place]);
    if (found == source_.numbers.end() || *found != sums.block[place]) continue;
    chosen.push_back(found - source_.numbers.begin());
    places.push_back(place);
  }
  std::vector<float> inverses;
  for (const double curvature : likelihood_->curvatures()) inverses.push_back(static_cast<float>(1 / curvature));
  const std::vector<double> triangle =
      core::sum_gradient_products(Context(noting_.get()), job_, likelihood_->evaluator(), weights, chosen, inverses);
  for (size_t i = 0, at = 0; at < triangle.size(); ++i) {
    for (size_t j = 0; j <= i; ++j)
      (&required(sums.products, "products"))[core::DenseBlock::row_start(places[i]) + places[j]] = triangle[at++];
  }
}

void Shard::descend(const mrf_descent& descent, double* weights) {
  if (source_.part != ShardSource::kWhole || is_held_out_ || method_ == "stochastic")
    fail(MRF_UNSUPPORTED, "only a shard of training examples with an exact gradient can descend");
  if (!(descent.rate > 0 && descent.rate <= 1)) fail(MRF_INVALID, "the rate must be above 0, and at most 1");
  check_not_negative(descent.l1, "l1");
  check_not_negative(descent.l2, "l2");
  const size_t count = facts_.weight_count;
  const core::DescentSettings settings = {
      .penalty = {descent.l1, descent.l2},
      .seed = descent.seed,
      .start = finite_weights(weights, count),
      .penalty_shares = {descent.penalty_shares, descent.penalty_shares != nullptr ? count : 0}};
  if (!std::ranges::all_of(settings.penalty_shares, [](double share) { return share >= 0 && share <= 1; }))
    fail(MRF_INVALID, "a share of the penalty must be from 0 to 1");
  if (likelihood_ == nullptr || count == 0) return;
  run_.call().run([&] {
    std::vector<size_t> summands = core::complete_summands(job_, likelihood_->evaluator());
    if (summands.empty()) return;
    core::BatchDescent pass(Context(noting_.get()), job_, *likelihood_, std::move(summands), settings);
    for (size_t stage = 0; stage < core::BatchDescent::kStagesPerPass; ++stage) pass.take_stage(descent.rate);
    pass.blend_into({weights, count}, 1);
  });
}

}  // namespace mrf::runtime
