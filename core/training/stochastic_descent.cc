#include "core/training/stochastic_descent.h"

#include <utility>

namespace mrf::core {
namespace {

constexpr uint64_t kFirstRoundSteps = 50;
constexpr double kFirstRate = 0.01;
constexpr int32_t kMostHalvings = 5;
constexpr double kMeanMemory = 0.9;
constexpr double kSquareMemory = 0.99;
constexpr double kLeastFall = 1e-6;  // For each row. With little noise, a drift that gains less would go on for ever.
constexpr double kMostMomentGap = 0.01;  // Past this, the rate fell because of noise and not because the end was near.

}  // namespace

StochasticDescent::StochasticDescent(Context context, Loss& loss, size_t weight_count, Penalty penalty,
                                     double total_weight)
    : context_(context), loss_(loss), penalty_(penalty), total_weight_(total_weight), gradient_(weight_count) {}

std::array<std::vector<double>*, 8> StochasticDescent::stored() {
  return {&weights_,      &means_,         &mean_slopes_, &mean_squares_,
          &round_slopes_, &round_weights_, &round_start_, &last_move_};
}

uint64_t StochasticDescent::round_length() const { return kFirstRoundSteps << halvings_; }

double StochasticDescent::rate() const { return std::ldexp(kFirstRate, -halvings_); }

void StochasticDescent::start(std::vector<double> weights) {
  for (std::vector<double>* values : stored()) values->assign(weights.size(), 0.0);
  weights_ = means_ = round_start_ = std::move(weights);
}

std::optional<mrf_ending> StochasticDescent::step() {
  loss_.evaluate(weights_, gradient_);
  ++steps_;
  if (steps_ < kFirstRoundSteps) evaluation_ = evaluate_objective(context_, penalty_, weights_, kUnknown, gradient_);
  move_weights();
  return ++steps_in_round_ == round_length() ? end_round() : std::nullopt;
}

void StochasticDescent::move_weights() {
  // The running means start at zero; these are the shares of them that are filled.
  const double mean_share = 1 - std::pow(kMeanMemory, steps_);
  const double square_share = 1 - std::pow(kSquareMemory, steps_);
  const double news = 4 / static_cast<double>(std::min(steps_, round_length()) + 3);  // Its share in `means_`.
  const double current_rate = rate();
  const double least_spread = 1e-9 * total_weight_;
  parallel_ranges(context_, weights_.size(), kWeightGrain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    for (size_t i = begin; i < end; ++i) {
      const double slope = gradient_[i] + 2 * penalty_.l2 * weights_[i];
      round_slopes_[i] += gradient_[i];
      mean_slopes_[i] += (1 - kMeanMemory) * (slope - mean_slopes_[i]);
      mean_squares_[i] += (1 - kSquareMemory) * (slope * slope - mean_squares_[i]);
      const double length = current_rate / (std::sqrt(mean_squares_[i] / square_share) + least_spread);
      weights_[i] = Penalty::shrink(weights_[i] - length * mean_slopes_[i] / mean_share, length * penalty_.l1);
      round_weights_[i] += weights_[i];
      means_[i] += news * (weights_[i] - means_[i]);
    }
  });
}

std::optional<mrf_ending> StochasticDescent::end_round() {
  const auto steps = static_cast<double>(std::exchange(steps_in_round_, 0));
  std::vector<double> means(weights_.size());
  double slope_along_last_move = 0;
  for (size_t i = 0; i < weights_.size(); ++i) {
    gradient_[i] = std::exchange(round_slopes_[i], 0) / steps;
    means[i] = std::exchange(round_weights_[i], 0) / steps;
    // Noise now and then knocks a weight off the zero where the penalty holds it.
    if (std::abs(means[i]) < 3 * rate() && std::abs(gradient_[i]) < penalty_.l1) means[i] = 0;
    slope_along_last_move += penalty_.slope(means[i], gradient_[i]) * last_move_[i];
    last_move_[i] = weights_[i] - std::exchange(round_start_[i], weights_[i]);
  }
  evaluation_ = evaluate_objective(context_, penalty_, means, kUnknown, gradient_);
  if (halvings_ < kMostHalvings) {
    if (steps_ > kFirstRoundSteps && slope_along_last_move >= -kLeastFall * total_weight_) ++halvings_;
    return std::nullopt;
  }
  weights_ = means_ = std::move(means);
  return evaluation_.slope <= kMostMomentGap * total_weight_ ? MRF_ENDED_CONVERGED : MRF_ENDED_STALLED;
}

void StochasticDescent::transfer(Archive& archive) {
  for (std::vector<double>* values : stored()) archive.numbers(*values, gradient_.size());
  evaluation_.transfer(archive);
  archive(steps_, steps_in_round_, halvings_);
  Archive::require(halvings_ >= 0 && halvings_ <= kMostHalvings && steps_in_round_ < round_length());
  Archive::require(steps_ < UINT64_MAX / 2 &&
                   std::ranges::all_of(mean_squares_, [](double mean) { return mean >= 0; }));
  loss_.transfer(archive);
}

}  // namespace mrf::core
