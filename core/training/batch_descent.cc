#include "core/training/batch_descent.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/training/optimiser.h"

namespace mrf::core {
namespace {

constexpr double kMostVariance = 0.25;  // Of whether a variable has some label.

// The proximal step. It has no branch, so it is vectorised.
void apply_penalty(Penalty penalty, const double* rates, std::span<double> weights) {
  for (size_t slot = 0; slot < weights.size(); ++slot) {
    const double rest = std::abs(weights[slot]) - penalty.l1 * rates[slot];
    weights[slot] = std::copysign((rest + std::abs(rest)) / (2 + 4 * penalty.l2 * rates[slot]), weights[slot]);
  }
}

// std::shuffle differs from one library to the next.
template <class T>
void shuffle(std::vector<T>& values, Random& random) {
  for (size_t left = values.size(); left > 1; --left) std::swap(values[left - 1], values[random() % left]);
}

}  // namespace

BatchDescent::BatchDescent(Context context, const plugin::Job& job, Likelihood& likelihood,
                           std::vector<size_t> summands, const DescentSettings& settings)
    : context_(context),
      evaluator_(likelihood.evaluator()),
      batch_size_(settings.batch_size),
      penalty_(settings.penalty),
      random_(settings.seed),
      order_(std::move(summands)) {
  const Slots& slots = evaluator_.slots();
  slots.clear(weights_);
  if (!settings.start.empty()) slots.pack(context, settings.start, weights_.data());
  set_rates(job, likelihood.feature_squares());
  if (settings.penalty_shares.empty()) return;
  slots.clear(penalty_rates_);
  for (size_t i = 0; i < settings.penalty_shares.size(); ++i)
    penalty_rates_[slots.of(i)] = settings.penalty_shares[i] * rates_[slots.of(i)];
}

// An attribute's terms share a rate, which its commonest one sets. A slot without a term keeps the rate zero.
void BatchDescent::set_rates(const plugin::Job& job, const BySlot& feature_squares) {
  const Features features(job.features);
  const Slots& slots = evaluator_.slots();
  double squares = 0;
  for (size_t term = 0; term < features.term_total(); ++term) squares += feature_squares[slots.of(term)];
  double variables = 0;
  for (const mrf_example* example : job.training_examples()) variables += example->graph->variable_count;
  const double stiffness = std::max(kMostVariance / 2 * squares / variables, 2 * penalty_.l2);
  const double batch_share = static_cast<double>(batch_size_) / static_cast<double>(job.example_count);

  slots.clear(rates_);
  for (size_t attribute = 0; stiffness > 0 && attribute < features.attribute_count; ++attribute) {
    const size_t first = features.term_starts[attribute];
    const size_t end = features.term_starts[attribute + 1];
    double most = 0;
    for (size_t term = first; term < end; ++term) most = std::max(most, feature_squares[slots.of(term)]);
    const double rate = 1 / (stiffness + kMostVariance * batch_share * most);
    for (size_t term = first; term < end; ++term) rates_[slots.of(term)] = rate;
  }
}

// Each batch has about as many variables as the next.
void BatchDescent::deal_batches() {
  const auto summand = [&](size_t index) -> const Summand& { return evaluator_.summands()[index]; };
  const auto size = [&](size_t index) { return evaluator_.example(summand(index).example).graph->variable_count; };
  shuffle(order_, random_);
  std::ranges::stable_sort(order_, {}, [&](size_t index) { return summand(index).program; });
  size_t total = 0;
  for (const size_t index : order_) total += size(index);
  batches_.clear();
  for (size_t first = 0, end = 0, done = 0; first < order_.size(); first = end) {
    const size_t goal = (batches_.size() + 1) * batch_size_ * total / order_.size();
    while (end < order_.size() && (end == first || done < goal)) done += size(order_[end++]);
    batches_.emplace_back(&order_[first], end - first);
  }
  shuffle(batches_, random_);
}

void BatchDescent::take_stage(double rate_scale) {
  const size_t part = stage_++ % kStagesPerPass;
  if (part == 0) deal_batches();
  const size_t end = batches_.size() * (part + 1) / kStagesPerPass;
  for (size_t batch = batches_.size() * part / kStagesPerPass; batch < end; ++batch)
    take_batch(batches_[batch], rate_scale);
  const Penalty share = {penalty_.l1 * rate_scale / kStagesPerPass, penalty_.l2 * rate_scale / kStagesPerPass};
  const BySlot& rates = penalty_rates_.empty() ? rates_ : penalty_rates_;
  parallel_ranges(context_, weights_.size(), kWeightGrain, [&](size_t first, size_t last, uint32_t /*worker*/) {
    apply_penalty(share, &rates[first], std::span(weights_).subspan(first, last - first));
  });
}

void BatchDescent::take_batch(std::span<const size_t> batch, double rate_scale) {
  residuals_.resize(std::max(residuals_.size(), batch.size()));
  context_.parallel_for(batch.size(), [&](size_t k, uint32_t worker) {
    std::swap(residuals_[k], evaluator_.residuals(batch[k], weights_, worker));
  });
  context_.parallel_for(kParts.size(), [&](size_t part, uint32_t /*worker*/) {
    for (size_t k = 0; k < batch.size(); ++k) {
      const Summand& summand = evaluator_.summands()[batch[k]];
      const PackedExample& example = evaluator_.packed(summand.example);
      example.take_step(kParts[part],
                        {residuals_[k].data(), -rate_scale * summand.weight, rates_.data(), weights_.data()});
    }
  });
}

void BatchDescent::blend_into(std::span<double> weights, double share) const {
  const Slots& slots = evaluator_.slots();
  parallel_ranges(context_, weights.size(), kWeightGrain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    for (size_t i = begin; i < end; ++i) weights[i] += share * (weights_[slots.of(i)] - weights[i]);
  });
}

}  // namespace mrf::core
