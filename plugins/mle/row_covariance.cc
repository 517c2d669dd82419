#include "plugins/mle/row_covariance.h"

#include <algorithm>
#include <cmath>

#include "core/training/outer_products.h"

namespace mrf::mle {
namespace {

constexpr double kAffordableEvaluations = 40;
constexpr double kLeastCover = 0.75;  // Of the weights. With more of them outside the block, those set the pace.
constexpr double kSecondsPerEntryAndRow = 4e-9;
constexpr double kSecondsPerCubedWeight = 6e-11;
constexpr double kRidgeShare = 1e-4;    // Of the diagonal guess. It stands in for the directions that no row shows.
constexpr double kMostCells = 1 << 26;  // Rows times entries, which bounds the memory for the rows' features.

// The expected features of some rows, each times the root of its weight, and their weighted sum.
struct RowFeatures {
  RowFeatures(const plugin::Job& job, std::span<const uint32_t> block)
      : features(job.features), example(job.examples[0]), chosen(block), sum(block.size()) {}

  void add(std::span<const double> counts, double weight) {
    gradient.assign(features.weight_count, 0.0);
    core::add_gradient(features, example, counts, gradient);
    core::SparseGradient& row = rows.emplace_back();
    for (uint32_t place = 0; place < chosen.size(); ++place) {
      if (gradient[chosen[place]] == 0) continue;
      row.push_back({place, static_cast<float>(std::sqrt(weight) * gradient[chosen[place]])});
      sum[place] += std::sqrt(weight) * row.back().value;
    }
  }

  void add_complete_rows() {
    std::vector<double> counts;
    for (size_t row = 0; row < example.row_count; ++row) {
      if (!core::is_complete(example.row(row))) continue;
      core::Example alone = example;
      alone.rows = example.row(row).data();
      alone.row_count = 1;
      alone.row_weights = nullptr;
      counts.assign(Graph(example.graph).entry_total(), 0.0);
      core::add_row_counts(alone, core::WhichRows::kAll, 1, counts);
      add(counts, example.row_weight(row));
    }
  }

  core::Features features;
  core::Example example;
  std::span<const uint32_t> chosen;
  std::vector<double> gradient;
  std::vector<core::SparseGradient> rows;
  std::vector<double> sum;
};

}  // namespace

core::DenseBlock row_covariance(core::Context context, const plugin::Job& job, core::Evaluator& evaluator,
                                std::span<const double> weights, std::span<const float> inverse_curvatures) {
  const core::Example example = evaluator.example(0);
  const size_t entries = Graph(example.graph).entry_total();
  const std::span summands = evaluator.summands();
  const auto size = static_cast<double>(std::min(weights.size(), core::kMostBlockWeights));
  const double cells = static_cast<double>(example.row_count) * static_cast<double>(entries);
  double spare_seconds = -kSecondsPerCubedWeight * size * size * size - kSecondsPerEntryAndRow * cells;
  for (const core::Summand& summand : summands) {
    if (summand.evidence != nullptr) spare_seconds += kAffordableEvaluations * evaluator.seconds(summand);
  }
  if (size < kLeastCover * static_cast<double>(weights.size()) || spare_seconds < 0 ||
      cells > std::min(kMostCells, static_cast<double>(job.memory_limit) / 32))
    return {};

  std::vector<uint32_t> chosen = core::most_curved(inverse_curvatures, core::kMostBlockWeights);
  core::BySlot packed;
  evaluator.slots().clear(packed);
  evaluator.slots().pack(context, weights, packed.data());
  evaluator.load(0, packed, 0);
  RowFeatures seen(job, chosen);
  seen.add_complete_rows();
  for (size_t index = 0; index < summands.size(); ++index) {
    const core::Summand& summand = summands[index];
    if (summand.evidence == nullptr) continue;
    context.throw_if_stopped();
    const double* counts = evaluator.counts_by_row(index, 0);
    for (size_t row = 0; row < summand.row_count; ++row) {
      seen.add({counts + row * entries, entries},
               summand.row_weights != nullptr ? summand.row_weights[row] : -summand.weight);
    }
  }
  for (const core::SparseGradient& row : seen.rows) spare_seconds -= core::seconds_for_outer_product(row);
  if (spare_seconds < 0) return {};

  std::vector<double> triangle = core::sum_outer_products(context, seen.rows, chosen.size());
  const double total_weight = core::total_row_weight(job.training_examples());
  std::vector<double> ridge;
  for (size_t i = 0; i < chosen.size(); ++i) {
    for (size_t j = 0; j <= i; ++j)
      triangle[core::DenseBlock::row_start(i) + j] -= seen.sum[i] * seen.sum[j] / total_weight;
    ridge.push_back(kRidgeShare / inverse_curvatures[chosen[i]] + 2 * job.l2);
  }
  return {std::move(chosen), std::move(triangle), ridge};
}

}  // namespace mrf::mle
