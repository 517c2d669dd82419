#include "plugins/crf/batch_descent.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/training/optimiser.h"

namespace mrf::crf {
namespace {

constexpr size_t kBatchExamples = 32;
constexpr double kRateDecay = 0.8;  // What is left of the rates after a pass.
constexpr double kStiffnessPerNorm = 1.0 / 8;
constexpr double kCrowdingPerOccurrence = 1.0 / 32;
constexpr double kLeastPull = 0.25;  // The share of a rare weight that the penalty takes in the first pass.

}  // namespace

BatchDescent::BatchDescent(plugin::Context context, const plugin::Job& job, core::Likelihood& likelihood,
                           std::vector<size_t> summands)
    : context_(context),
      evaluator_(likelihood.evaluator()),
      l2_(job.l2),
      random_(job.seed),
      order_(std::move(summands)),
      residuals_(kBatchExamples) {
  evaluator_.slots().clear(weights_);
  set_rates(job, likelihood.feature_squares());
}

// An attribute's terms share a rate, which its commonest one sets. A slot without a term keeps the rate zero.
void BatchDescent::set_rates(const plugin::Job& job, const core::BySlot& feature_squares) {
  const plugin::Features features(job.features);
  const core::Slots& slots = evaluator_.slots();
  double squares = 0;
  for (size_t term = 0; term < features.term_total(); ++term) squares += feature_squares[slots.of(term)];
  double variables = 0;
  for (const mrf_example* example : job.training_examples()) variables += example->graph->variable_count;
  stiffness_ = std::max(kStiffnessPerNorm * squares / variables, 2 * l2_);
  const double batch_share = static_cast<double>(kBatchExamples) / static_cast<double>(job.example_count);

  slots.clear(rates_);
  for (size_t attribute = 0; is_worthwhile() && attribute < features.attribute_count; ++attribute) {
    const size_t first = features.term_starts[attribute];
    const size_t end = features.term_starts[attribute + 1];
    double most = 0;
    for (size_t term = first; term < end; ++term) most = std::max(most, feature_squares[slots.of(term)]);
    const double rate = 1 / (stiffness_ + kCrowdingPerOccurrence * batch_share * most);
    for (size_t term = first; term < end; ++term) rates_[slots.of(term)] = rate;
  }
}

bool BatchDescent::is_worthwhile() const { return 2 * l2_ > kLeastPull * stiffness_; }

void BatchDescent::take_stage(size_t stage) {
  const size_t part = stage % kStagesPerPass;
  for (size_t left = order_.size(); part == 0 && left > 1; --left) {
    std::swap(order_[left - 1], order_[random_() % left]);  // std::shuffle differs from one library to the next.
  }
  const double rate_scale = std::pow(kRateDecay, static_cast<double>(stage) / kStagesPerPass);
  const size_t last = order_.size() * (part + 1) / kStagesPerPass;
  for (size_t first = order_.size() * part / kStagesPerPass; first < last; first += kBatchExamples) {
    take_batch(std::span(order_).subspan(first, std::min(kBatchExamples, last - first)), rate_scale);
  }
  const double pull = 2 * l2_ * rate_scale / kStagesPerPass;
  core::parallel_ranges(context_, weights_.size(), core::kWeightGrain,
                        [&](size_t begin, size_t end, uint32_t /*worker*/) {
                          for (size_t slot = begin; slot < end; ++slot) weights_[slot] /= 1 + pull * rates_[slot];
                        });
}

void BatchDescent::take_batch(std::span<size_t> batch, double rate_scale) {
  std::ranges::sort(batch, std::greater());  // Summands of one program come together, and share a state.
  context_.parallel_for(batch.size(), [&](size_t k, uint32_t worker) {
    std::swap(residuals_[k], evaluator_.residuals(batch[k], weights_, worker));
  });
  context_.parallel_for(core::kParts.size(), [&](size_t part, uint32_t /*worker*/) {
    for (size_t k = 0; k < batch.size(); ++k) {
      const core::Summand& summand = evaluator_.summands()[batch[k]];
      const core::PackedExample& example = evaluator_.packed(summand.example);
      example.take_step(core::kParts[part],
                        {residuals_[k].data(), -rate_scale * summand.weight, rates_.data(), weights_.data()});
    }
  });
}

void BatchDescent::blend_into(std::span<double> weights, double share) const {
  const core::Slots& slots = evaluator_.slots();
  core::parallel_ranges(context_, weights.size(), core::kWeightGrain,
                        [&](size_t begin, size_t end, uint32_t /*worker*/) {
                          for (size_t i = begin; i < end; ++i)
                            weights[i] += share * (weights_[slots.of(i)] - weights[i]);
                        });
}

}  // namespace mrf::crf
