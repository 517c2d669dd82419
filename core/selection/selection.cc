#include "core/selection/selection.h"

#include <boost/random/binomial_distribution.hpp>
#include <mutex>

#include "core/random.h"
#include "core/selection/penalty_path.h"
#include "core/selection/residual_products.h"

namespace mrf::core {
namespace {

// For each fold, a weight for each row. The extended BIC has one fold.
using Folds = std::vector<std::vector<double>>;

double draw_binomial(double count, double chance, Random& random) {
  if (count == 0 || chance >= 1) return count;
  return static_cast<double>(boost::random::binomial_distribution<int64_t>(std::llround(count), chance)(random));
}

// A weight stands for that many rows, and each goes its own way.
Folds deal_into_folds(std::span<const double> weights, const Criterion& criterion) {
  if (criterion.folds == 0) return {{weights.begin(), weights.end()}};
  Random random(criterion.seed);
  Folds folds(criterion.folds, std::vector<double>(weights.size()));
  for (size_t row = 0; row < weights.size(); ++row) {
    double left = std::floor(weights[row]);
    folds[random.below(criterion.folds)][row] = weights[row] - left;
    for (uint32_t fold = 0; fold < criterion.folds; ++fold) {
      const double count = draw_binomial(left, 1.0 / (criterion.folds - fold), random);
      folds[fold][row] += count;
      left -= count;
    }
  }
  return folds;
}

void resample(std::vector<double>& weights, Random& random) {
  std::vector<double> rest(weights.size());
  std::partial_sum(weights.rbegin(), weights.rend(), rest.rbegin());
  double left = std::round(rest.front());
  for (size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] > 0) left -= weights[row] = draw_binomial(left, weights[row] / rest[row], random);
  }
}

std::vector<double> sum_of(const Folds& folds, size_t left_out = SIZE_MAX) {
  std::vector<double> sum(folds.front().size());
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    if (fold != left_out) std::ranges::transform(sum, folds[fold], sum.begin(), std::plus());
  }
  return sum;
}

class Selector {
 public:
  Selector(Context context, const Columns& columns, const Folds& folds, double gamma)
      : context_(context),
        serial_(context),
        columns_(columns),
        gamma_(gamma),
        path_(context, columns, {sum_of(folds)}),
        folds_(folds.size() > 1 ? folds.size() : 0) {
    context.parallel_for(folds_.size(), [&](size_t fold, uint32_t /*worker*/) {
      folds_[fold].path =
          std::make_unique<PenaltyPath>(serial_.get(), columns, Folds{sum_of(folds, fold), folds[fold]});
    });
  }

  // Noise alone gives a pair a slope of about 1 / sqrt(rows).
  Selection walk(bool shows_progress) {
    const double least = 0.25 / std::sqrt(path_.loss().row_weight());
    const double first = std::max(path_.penalty_admitting(0), least);
    Selection selection;
    for (double penalty = first; penalty >= least && !is_past_best(selection); penalty = next_penalty(penalty)) {
      if (shows_progress)
        context_.progress("choosing the graph", std::log(first / penalty) / std::log(2 * first / least));
      if (path_.lower_to(penalty) || selection.path.empty()) judge_own_edges();
      const double criterion = folds_.empty() ? extended_bic_ : cross_validate(penalty);
      selection.path.push_back({penalty, criterion, candidate_count_, edges_.size()});
      // Two fits of one graph differ a little.
      if (selection.path.size() > 1 &&
          !(criterion < selection.path[selection.chosen].criterion && edges_ != selection.edges))
        continue;
      selection.chosen = selection.path.size() - 1;
      selection.edges = edges_;
    }
    return selection;
  }

 private:
  struct Fold {
    std::unique_ptr<PenaltyPath> path;
    std::optional<double> deviance;
  };

  size_t patience(size_t edges) const { return std::max<size_t>({10, columns_.count() / 2, edges / 2}); }

  bool is_past_best(const Selection& selection) const {
    if (selection.path.empty()) return false;
    const size_t at_best = selection.path[selection.chosen].candidate_count;
    return candidate_count_ >= at_best + patience(at_best);
  }

  // Where many pairs are about to enter, the steps are shorter.
  double next_penalty(double penalty) const {
    return std::clamp(path_.penalty_admitting(patience(candidate_count_) / 2), 0.8 * penalty, 0.98 * penalty);
  }

  void judge_own_edges() {
    PenaltyPath::Refit graph = folds_.empty() ? path_.refit() : path_.unfitted();
    candidate_count_ = graph.edge_count();
    while (folds_.empty() && prune(graph)) path_.refit(graph);
    edges_ = path_.edges_of(graph);
    if (!folds_.empty()) return;
    extended_bic_ = 2 * path_.loss().total(0, graph.weights);
    for (const Edge& edge : edges_) extended_bic_ += price_of(edge);
  }

  double price_of(Edge edge) {
    return path_.loss().freedom(edge) * std::log(path_.loss().row_weight()) + 4 * gamma_ * std::log(columns_.count());
  }

  // While the penalty holds true edges back, false ones enter to make up for them. A refit shows them to be idle.
  // Edges at one column may share a part that neither earns alone, so they go together only if the roots of their
  // worths, which bound that of the whole, sum to under 1.
  bool prune(PenaltyPath::Refit& graph) {
    const std::vector<double> costs = path_.loss().costs_of_dropping(graph.weights);
    std::vector<std::pair<double, size_t>> idle;
    for (size_t index = 0; index < costs.size(); ++index) {
      const double worth = 2 * std::max(costs[index], 0.0) / price_of(path_.loss().groups()[index].edge);
      if (graph.kept[index] && worth < 1) idle.emplace_back(std::sqrt(worth), index);
    }
    std::ranges::sort(idle);
    std::vector<double> dropped(columns_.count());
    for (const auto& [root, index] : idle) {
      const auto [first, second] = path_.loss().groups()[index].edge;
      if (std::max(dropped[first], dropped[second]) + root >= 1) continue;
      graph.kept[index] = false;
      dropped[first] += root;
      dropped[second] += root;
    }
    return !idle.empty();
  }

  double cross_validate(double penalty) {
    context_.parallel_for(folds_.size(), [&](size_t index, uint32_t /*worker*/) {
      auto& [path, deviance] = folds_[index];
      if (path->lower_to(penalty) || !deviance) deviance = 2 * path->loss().total(1, path->refit().weights);
    });
    double sum = 0;
    for (const Fold& fold : folds_) sum += fold.deviance.value_or(0);
    return sum;
  }

  Context context_;
  SerialContext serial_;
  const Columns& columns_;
  double gamma_;
  PenaltyPath path_;
  std::vector<Fold> folds_;

  // At the latest penalty.
  size_t candidate_count_ = 0;
  std::vector<Edge> edges_;
  double extended_bic_ = 0;
};

}  // namespace

Selection select_edges(Context context, const Columns& columns, std::span<const double> row_weights,
                       const Criterion& criterion) {
  return Selector(context, columns, deal_into_folds(row_weights, criterion), criterion.gamma).walk(true);
}

// Each fold is resampled by itself, so that no row is on both sides.
EdgeFrequencies bootstrap_edges(Context context, const Columns& columns, std::span<const double> row_weights,
                                const Criterion& criterion, size_t resample_count) {
  const size_t width = columns.count();
  const Folds folds = deal_into_folds(row_weights, criterion);
  const SerialContext serial(context);
  EdgeFrequencies found = {std::vector<double>(width * width), 0};
  std::mutex mutex;
  try {
    context.parallel_for(resample_count, [&](size_t number, uint32_t /*worker*/) {
      Random random(criterion.seed, number + 1);
      Folds drawn = folds;
      for (std::vector<double>& fold : drawn) resample(fold, random);
      const Selection selection = Selector(serial.get(), columns, drawn, criterion.gamma).walk(false);
      const std::scoped_lock lock(mutex);
      for (const auto& [first, second] : selection.edges)
        found.matrix[second * width + first] = ++found.matrix[first * width + second];
      context.progress("bootstrap", static_cast<double>(++found.resample_count) / static_cast<double>(resample_count));
    });
  } catch (const Error& error) {
    if (error.status() != MRF_STOPPED) throw;
  }
  for (double& share : found.matrix) share /= static_cast<double>(std::max<size_t>(found.resample_count, 1));
  return found;
}

double selection_bytes(const Columns& columns, const Criterion& criterion) {
  constexpr double kBytesPerCell = 24;  // Its pattern, and at worst a pattern of its own.
  const double cells = static_cast<double>(columns.row_count()) * columns.count();
  return ResidualProducts::bytes(columns) + (criterion.folds + 1) * kBytesPerCell * cells;
}

}  // namespace mrf::core
