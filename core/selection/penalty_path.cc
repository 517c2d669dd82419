#include "core/selection/penalty_path.h"

#include <deque>

#include "core/training/lbfgs.h"

namespace mrf::core {
namespace {

constexpr int kMostEvaluations = 300;
constexpr double kSlopeTolerance = 0.01;   // Of the penalty.
constexpr double kRefitTolerance = 0.002;  // In the log-likelihood of all rows, for each column and each edge.

// The loss with some groups held where they are.
class Restricted : public Loss {
 public:
  Restricted(SparsePseudoLikelihood& loss, const std::vector<bool>& kept) : loss_(loss), kept_(kept) {}

  double evaluate(std::span<const double> weights, std::span<double> gradient) override {
    const double value = loss_.evaluate(weights, gradient);
    clear_others(gradient);
    return value;
  }

  void clear_others(std::span<double> by_weight) const {
    for (size_t index = 0; index < kept_.size(); ++index) {
      if (!kept_[index])
        std::fill(&by_weight[loss_.groups()[index].begin], by_weight.data() + loss_.groups()[index].end, 0.0);
    }
  }

 private:
  SparsePseudoLikelihood& loss_;
  const std::vector<bool>& kept_;
};

double norm_of(std::span<const double> weights, const SparsePseudoLikelihood::Group& group) {
  return std::sqrt(std::inner_product(&weights[group.begin], weights.data() + group.end, &weights[group.begin], 0.0));
}

}  // namespace

PenaltyPath::PenaltyPath(Context context, const Columns& columns, std::vector<std::vector<double>> samples)
    : context_(context),
      column_count_(columns.count()),
      samples_(std::move(samples)),
      loss_(context, columns, samples_) {
  weights_ = refit().weights;
  waiting_ = loss_.steepest_pairs(weights_, 0);
}

// A pair that only just passes the penalty would get next to nothing, and can wait for the next.
bool PenaltyPath::lower_to(double penalty) {
  const auto passing = [&](double least) {
    std::vector<Edge> edges;
    while (penalty_admitting(edges.size()) > least) edges.push_back(waiting_[edges.size()].edge);
    return edges;
  };
  std::vector<Edge> entering = passing(penalty);
  do {
    loss_.add(entering);
    weights_.resize(loss_.weight_count());
    minimise(penalty);
    waiting_ = loss_.steepest_pairs(weights_, penalty / 2);
    entering = passing(penalty * (1 + 3 * kSlopeTolerance));
  } while (!entering.empty());

  std::vector<bool> before = support_;
  support_.clear();
  for (const auto& group : loss_.groups()) support_.push_back(norm_of(weights_, group) > 0);
  before.resize(support_.size());
  return support_ != before;
}

// Shortens each group by `amount` times the root of its freedom, and returns what a penalty of 1 then comes to.
double PenaltyPath::shrink(double amount, std::span<double> weights) const {
  double sum = 0;
  for (const auto& group : loss_.groups()) {
    const double size = std::sqrt(loss_.freedom(group.edge));
    const double norm = norm_of(weights, group);
    const double left = std::max(norm - amount * size, 0.0);
    for (size_t i = group.begin; i < group.end; ++i) weights[i] = left > 0 ? weights[i] * (left / norm) : 0;
    sum += size * left;
  }
  return sum;
}

// Proximal gradient steps, each as long as the curvature along the last one suggests. The objective need only fall
// below its recent peak (Wright, Nowak and Figueiredo's SpaRSA, 2009).
void PenaltyPath::minimise(double penalty) {
  std::vector<double> gradient(weights_.size());
  std::vector<double> trial = gradient;
  std::vector<double> trial_gradient = gradient;
  std::deque recent(8, loss_.evaluate(weights_, gradient) + penalty * shrink(0, weights_));
  double curvature = 1;
  for (int count = 0; count < kMostEvaluations; ++count) {
    for (size_t i = 0; i < trial.size(); ++i) trial[i] = weights_[i] - gradient[i] / curvature;
    const double cost = penalty * shrink(penalty / curvature, trial);
    double longest = 0;
    double squares = 0;
    for (size_t i = 0; i < trial.size(); ++i) {
      longest = std::max(longest, std::abs(trial[i] - weights_[i]));
      squares += (trial[i] - weights_[i]) * (trial[i] - weights_[i]);
    }
    if (std::max(curvature, 1.0) * longest <= kSlopeTolerance * penalty) return;
    const double objective = loss_.evaluate(trial, trial_gradient) + cost;
    if (!(objective <= std::ranges::max(recent) - 1e-4 * curvature * squares)) {
      curvature *= 3;
      continue;
    }
    double bend = 0;
    for (size_t i = 0; i < trial.size(); ++i) bend += (trial[i] - weights_[i]) * (trial_gradient[i] - gradient[i]);
    curvature = std::clamp(bend / squares, 1e-3, 1e9);
    std::swap(weights_, trial);
    std::swap(gradient, trial_gradient);
    recent.pop_front();
    recent.push_back(objective);
  }
}

const PenaltyPath::Refit& PenaltyPath::refit() {
  relaxed_.kept = support_;
  relaxed_.weights.resize(loss_.weight_count());
  refit(relaxed_);
  return relaxed_;
}

void PenaltyPath::refit(Refit& some) {
  Restricted loss(loss_, some.kept);
  loss.clear_others(some.weights);
  Lbfgs optimiser(context_, loss, some.weights.size(), {}, 0);
  optimiser.start(some.weights);
  const double tolerance = kRefitTolerance * static_cast<double>(some.edge_count() + column_count_);
  Plateau plateau(std::max(tolerance / loss_.row_weight() / std::max(optimiser.evaluation().objective, 1.0), 1e-12), 3);
  for (int count = 0;
       count < kMostEvaluations && !optimiser.step() && !plateau.reached(optimiser.evaluation().objective);)
    ++count;
  some.weights.assign(optimiser.weights().begin(), optimiser.weights().end());
}

std::vector<Edge> PenaltyPath::edges_of(const Refit& some) const {
  std::vector<Edge> edges;
  for (size_t index = 0; index < some.kept.size(); ++index) {
    if (some.kept[index]) edges.push_back(loss_.groups()[index].edge);
  }
  std::ranges::sort(edges);
  return edges;
}

}  // namespace mrf::core
