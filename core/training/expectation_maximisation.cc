#include "core/training/expectation_maximisation.h"

#include "core/graph/conditional_rows.h"

namespace mrf::core {
namespace {

constexpr double kLeastProbability = 1e-12;  // What was never seen becomes very rare, and not impossible.

double sum_at(std::span<const double> values, std::span<const uint32_t> places) {
  double sum = 0;
  for (const uint32_t place : places) sum += values[place];
  return sum;
}

}  // namespace

ExpectationMaximisation::ExpectationMaximisation(const plugin::Job& job, Loss& loss)
    : loss_(loss), pseudo_count_(job.pseudo_count), plateau_(job.tolerance, 3) {
  constexpr uint32_t kFixed = UINT32_MAX;
  const Example example(job.examples[0]);
  const Graph graph(example.graph);
  std::vector<uint32_t> weight_of(graph.entry_total(), kFixed);
  for_each_term(Features(job.features), example,
                [&](size_t entry, size_t weight, double /*multiple*/) { weight_of[entry] = weight; });
  std::vector<bool> is_listed(graph.table_count);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (is_listed[graph.factor_tables[factor]]) continue;
    is_listed[graph.factor_tables[factor]] = true;
    const ConditionalRows layout(graph, graph.scope(factor), job.children[factor]);
    for (size_t row = 0; row < layout.count(); ++row) {
      std::vector<uint32_t> weights(layout.states());
      for (size_t state = 0; state < weights.size(); ++state) {
        weights[state] = graph.table_of(factor, weight_of.data())[layout.entry(row, state)];
      }
      std::erase(weights, kFixed);
      rows_.push_back(std::move(weights));
    }
  }
  here_.weights.resize(job.features->weight_count);
}

void ExpectationMaximisation::start(std::vector<double> weights) {
  here_ = evaluate(update(evaluate(std::move(weights))));
}

std::optional<mrf_ending> ExpectationMaximisation::step() {
  std::vector<double> updated = update(here_);
  if (updated == here_.weights) return MRF_ENDED_CONVERGED;
  const Point first = evaluate(std::move(updated));
  const std::vector<double> second = update(first);
  std::optional<Point> leap = extrapolate(first, second);
  here_ = leap ? std::move(*leap) : evaluate(second);
  if (plateau_.reached(here_.evaluation.objective)) return MRF_ENDED_CONVERGED;
  return std::nullopt;
}

ExpectationMaximisation::Point ExpectationMaximisation::evaluate(std::vector<double> weights) {
  std::vector<double> counts(weights.size());
  const double loss = loss_.evaluate(weights, counts);
  for (double& count : counts) count = std::max(-count, 0.0);
  Evaluation evaluation = {loss, loss, 0, 0};
  for (const std::vector<uint32_t>& row : rows_) {
    const double total = sum_at(counts, row);
    for (const uint32_t i : row) {
      const double probability = std::exp(std::min(weights[i], 0.0));
      const double gap = total * probability - counts[i];
      const double pull = pseudo_count_ * (static_cast<double>(row.size()) * probability - 1);
      evaluation.objective -= pseudo_count_ * weights[i];
      evaluation.slope = std::max(evaluation.slope, std::abs(gap + pull));
      evaluation.loss_slope = std::max(evaluation.loss_slope, std::abs(gap));
    }
  }
  return {std::move(weights), std::move(counts), evaluation};
}

// The logs of each row's shares.
std::vector<double> ExpectationMaximisation::normalised(std::vector<double> values) const {
  for (const std::vector<uint32_t>& row : rows_) {
    const double total = sum_at(values, row);
    for (const uint32_t i : row) {
      values[i] =
          std::log(total > 0 ? std::max(values[i] / total, kLeastProbability) : 1 / static_cast<double>(row.size()));
    }
  }
  return values;
}

std::vector<double> ExpectationMaximisation::update(const Point& point) const {
  std::vector<double> counts = point.counts;
  for (double& count : counts) count += pseudo_count_;
  return normalised(std::move(counts));
}

// Lengths are weighted by the counts, or entries on their way to zero would set them.
std::optional<ExpectationMaximisation::Point> ExpectationMaximisation::extrapolate(const Point& first,
                                                                                   std::span<const double> second) {
  const auto move = [&](size_t i) { return first.weights[i] - here_.weights[i]; };
  const auto bend = [&](size_t i) { return second[i] - first.weights[i] - move(i); };
  double moves = 0;
  double bends = 0;
  for (size_t i = 0; i < second.size(); ++i) {
    moves += first.counts[i] * move(i) * move(i);
    bends += first.counts[i] * bend(i) * bend(i);
  }
  const double length = std::min(std::sqrt(moves / bends), longest_leap_);
  if (!(length > 1)) return std::nullopt;
  std::vector<double> values(second.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const double reached = here_.weights[i] + length * (2 * move(i) + length * bend(i));
    values[i] = std::exp(std::clamp(reached, second[i] - 2, second[i] + 2));
  }
  Point leap = evaluate(normalised(std::move(values)));
  const bool is_better = leap.evaluation.objective <= first.evaluation.objective;
  if (length == longest_leap_) longest_leap_ = std::clamp(is_better ? 4 * length : length / 4, 4.0, 1e6);
  return is_better ? std::optional(std::move(leap)) : std::nullopt;
}

size_t ExpectationMaximisation::unseen_row_count() const {
  return std::ranges::count_if(rows_,
                               [&](const auto& row) { return row.size() > 1 && sum_at(here_.counts, row) == 0; });
}

void ExpectationMaximisation::transfer(Archive& archive) {
  const size_t count = here_.weights.size();
  archive.numbers(here_.weights, count);
  archive.numbers(here_.counts, count);
  here_.evaluation.transfer(archive);
  archive(longest_leap_);
  Archive::require(longest_leap_ >= 1 && longest_leap_ <= 1e6);
  plateau_.transfer(archive);
}

}  // namespace mrf::core
