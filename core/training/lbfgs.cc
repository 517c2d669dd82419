#include "core/training/lbfgs.h"

namespace mrf::core {
namespace {

constexpr double kSufficientShare = 1e-4;  // Of the fall that the slope promises.
constexpr double kRounding = 1e-14;        // A relative change in the objective that cannot be told from none.
constexpr double kLongestFirstStep = 1e6;
constexpr int kMostTrials = 25;

std::vector<float> inverse_curvatures(Loss& loss, size_t weight_count, Penalty penalty) {
  const std::vector<double> curvatures = loss.curvatures();
  std::vector<float> diagonal(weight_count, 1);
  for (size_t i = 0; i < curvatures.size(); ++i) {
    diagonal[i] = static_cast<float>(std::clamp(1 / (curvatures[i] + 2 * penalty.l2), 1e-36, 1e36));
  }
  return diagonal;
}

}  // namespace

Lbfgs::Lbfgs(Context context, Loss& loss, size_t weight_count, Penalty penalty, double tolerance)
    : context_(context),
      loss_(loss),
      penalty_(penalty),
      plateau_(tolerance, 10),
      inverse_hessian_(context, inverse_curvatures(loss, weight_count, penalty)),
      here_{std::vector<double>(weight_count), std::vector<double>(weight_count)},
      trial_(here_),
      direction_(weight_count) {}

template <class Term>
double Lbfgs::sum(const Term& term) const {
  return parallel_sum(context_, direction_.size(), kWeightGrain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    double total = 0;
    for (size_t i = begin; i < end; ++i) total += term(i);
    return total;
  });
}

void Lbfgs::start(std::vector<double> weights) {
  here_.weights = std::move(weights);
  evaluate(here_);
  if (!std::isfinite(here_.evaluation.objective)) throw Error(MRF_INVALID, "the objective is not finite at the start");
}

void Lbfgs::jump_if_better(std::span<const double> weights, DenseBlock block) {
  trial_.weights.assign(weights.begin(), weights.end());
  evaluate(trial_);
  if (!(trial_.evaluation.objective < here_.evaluation.objective)) return;
  std::swap(here_, trial_);
  inverse_hessian_.set_block(std::move(block));
}

void Lbfgs::restart_from(DenseBlock block) {
  if (block.weights().empty()) return;
  inverse_hessian_.forget();
  inverse_hessian_.set_block(std::move(block));
}

std::optional<mrf_ending> Lbfgs::step() {
  for (;;) {
    const double slope = choose_direction();
    const double objective = here_.evaluation.objective;
    if (std::abs(slope) <= kRounding * std::max(std::abs(objective), 1.0)) return MRF_ENDED_CONVERGED;
    if (slope < 0 && search_line(slope)) break;
    // The history may mislead, so the plain gradient has the last word.
    if (inverse_hessian_.empty()) {
      return -slope <= plateau_.negligible(objective) ? MRF_ENDED_CONVERGED : MRF_ENDED_STALLED;
    }
    inverse_hessian_.forget();
  }
  accept_trial();
  if (plateau_.reached(here_.evaluation.objective)) return MRF_ENDED_CONVERGED;
  return std::nullopt;
}

void Lbfgs::evaluate(Point& point) {
  const double loss = loss_.evaluate(point.weights, point.gradient);
  point.evaluation = evaluate_objective(context_, penalty_, point.weights, loss, point.gradient);
}

// Returns the objective's slope along the direction.
double Lbfgs::choose_direction() {
  parallel_ranges(context_, direction_.size(), kWeightGrain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    for (size_t i = begin; i < end; ++i) direction_[i] = -penalty_.slope(here_.weights[i], here_.gradient[i]);
  });
  inverse_hessian_.apply(direction_);
  return sum([&](size_t i) {
    const double slope = penalty_.slope(here_.weights[i], here_.gradient[i]);
    if (penalty_.l1 > 0 && here_.weights[i] == 0 && slope * direction_[i] >= 0) direction_[i] = 0;
    return slope * direction_[i];
  });
}

// Backtracks until the objective has fallen enough, and leaves that point in `trial_`.
bool Lbfgs::search_line(double slope) {
  const double objective = here_.evaluation.objective;
  double length = first_step_;
  if (inverse_hessian_.empty()) {  // Nothing is known of the scale, so the step is at most of unit length.
    length /= std::max(1.0, std::sqrt(sum([&](size_t i) { return direction_[i] * direction_[i]; })));
  }
  for (int trial = 0; trial < kMostTrials && -slope * length > kRounding * std::abs(objective); ++trial) {
    const double promised = move_trial(length);
    evaluate(trial_);
    const double rise = trial_.evaluation.objective - objective;
    if (promised < 0 && rise <= kSufficientShare * promised) return true;
    // Where the value is too rough to judge by, the trapezium rule on the slopes gives the fall (Hager and Zhang).
    if (promised < 0 && std::abs(rise) < loss_.relative_error() * std::abs(objective) &&
        (promised + slope_at_trial()) / 2 <= kSufficientShare * promised) {
      return true;
    }
    // The least of the parabola through what is known.
    const double share = promised / (2 * (promised - rise));
    length *= std::isfinite(share) ? std::clamp(share, 0.1, 0.5) : 0.1;
  }
  return false;
}

// Returns the change in the objective that the slopes promise.
double Lbfgs::move_trial(double length) {
  return sum([&](size_t i) {
    const double weight = here_.weights[i];
    double moved = weight + length * direction_[i];
    if (penalty_.l1 > 0 && moved * weight < 0) moved = 0;
    trial_.weights[i] = moved;
    return penalty_.slope(weight, here_.gradient[i]) * (moved - weight);
  });
}

double Lbfgs::slope_at_trial() const {
  return sum([&](size_t i) {
    return penalty_.slope(trial_.weights[i], trial_.gradient[i]) * (trial_.weights[i] - here_.weights[i]);
  });
}

void Lbfgs::accept_trial() {
  InverseHessian::Pair pair = inverse_hessian_.blank_pair();
  parallel_ranges(context_, direction_.size(), kWeightGrain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    for (size_t i = begin; i < end; ++i) {
      const double step = trial_.weights[i] - here_.weights[i];
      // A weight that the penalty holds at zero is no part of the smooth problem.
      const bool held = penalty_.l1 > 0 && step == 0;
      pair.step[i] = static_cast<float>(step);
      pair.change[i] = held ? 0 : static_cast<float>(trial_.gradient[i] - here_.gradient[i] + 2 * penalty_.l2 * step);
    }
  });
  first_step_ = inverse_hessian_.learn(std::move(pair)) ? 1 : std::min(2 * first_step_, kLongestFirstStep);
  std::swap(here_, trial_);
}

void Lbfgs::transfer(Archive& archive) {
  archive.numbers(here_.weights, direction_.size());
  archive.numbers(here_.gradient, direction_.size());
  here_.evaluation.transfer(archive);
  archive(first_step_);
  Archive::require(std::isfinite(here_.evaluation.objective) && first_step_ >= 1 && first_step_ <= kLongestFirstStep);
  plateau_.transfer(archive);
  inverse_hessian_.transfer(archive);
}

}  // namespace mrf::core
