#include "core/training/fisher_block.h"

#include <algorithm>
#include <cmath>

#include "core/training/outer_products.h"

namespace mrf::core {
namespace {

// A covariance from n examples has errors of about sqrt(its size / n), which this keeps to a third.
constexpr size_t kExamplesPerWeight = 8;

// These two bound its cost. The first is of a slope's square, as a share of its weight's curvature.
constexpr double kNegligibleSquare = 1e-4;
constexpr double kAffordableEvaluations = 4;

// The map from the chosen weights alone, each of which is the term of its number.
struct BlockFeatures {
  BlockFeatures(const plugin::Features& all, std::span<const uint32_t> chosen) : features(all) {
    size_t place = 0;
    for (size_t attribute = 0; attribute < all.attribute_count; ++attribute) {
      for (; place < chosen.size() && chosen[place] < all.term_starts[attribute + 1]; ++place) {
        entries.push_back(all.entries[chosen[place]]);
      }
      term_starts.push_back(place);
    }
    features.weight_count = chosen.size();
    features.term_starts = term_starts.data();
    features.entries = entries.data();
  }

  std::vector<uint64_t> term_starts = {0};
  std::vector<uint32_t> entries;
  plugin::Features features;
};

}  // namespace

DenseBlock fisher_block(std::span<const double> weights, std::span<const float> inverse_curvatures, Penalty penalty,
                        size_t example_count, FisherSettings settings, const OuterProducts& outer_products) {
  std::vector<uint32_t> chosen =
      most_curved(inverse_curvatures, std::min(settings.size, example_count / kExamplesPerWeight));
  // One that the L1 penalty holds at zero is no part of the smooth problem.
  std::erase_if(chosen, [&](uint32_t weight) { return penalty.l1 > 0 && weights[weight] == 0; });
  std::vector<double> triangle = chosen.empty() ? std::vector<double>() : outer_products(chosen);
  if (std::ranges::all_of(triangle, [](double product) { return product == 0; })) return {};
  std::vector<double> ridge;
  for (const uint32_t weight : chosen)
    ridge.push_back(settings.ridge * (1.0 / inverse_curvatures[weight]) + 2 * penalty.l2);
  return {std::move(chosen), std::move(triangle), ridge};
}

std::vector<size_t> complete_summands(const plugin::Job& job, const Evaluator& evaluator) {
  const Features features(job.features);
  if (features.weights != nullptr || features.coefficients != nullptr || features.term_total() != features.weight_count)
    return {};
  std::vector<size_t> summands;
  for (size_t index = 0; index < evaluator.summands().size(); ++index) {
    const Example example = evaluator.example(evaluator.summands()[index].example);
    const std::span cells(example.rows, example.row_count * example.graph->variable_count);
    if (!cells.empty() && is_complete(cells)) summands.push_back(index);
  }
  return summands;
}

std::vector<double> sum_gradient_products(Context context, const plugin::Job& job, Evaluator& evaluator,
                                          std::span<const double> weights, std::span<const uint32_t> chosen,
                                          std::span<const float> inverse_curvatures) {
  const std::vector<size_t> summands = complete_summands(job, evaluator);
  if (summands.empty()) return {};
  const BlockFeatures block(Features(job.features), chosen);
  std::vector<double> guesses;
  for (const uint32_t weight : chosen) guesses.push_back(1.0 / inverse_curvatures[weight]);
  BySlot packed;
  evaluator.slots().clear(packed);
  evaluator.slots().pack(context, weights, packed.data());

  // The examples with something missing are taken to be like the others.
  const double scale = static_cast<double>(job.example_count) / static_cast<double>(summands.size());
  std::vector<SparseGradient> gradients(summands.size());
  context.parallel_for(summands.size(), [&](size_t k, uint32_t worker) {
    const Summand& summand = evaluator.summands()[summands[k]];
    std::vector<double> gradient(chosen.size());
    add_gradient(block.features, evaluator.example(summand.example), evaluator.residuals(summands[k], packed, worker),
                 gradient);
    const double root = std::sqrt(scale * summand.weight);
    for (uint32_t place = 0; place < gradient.size(); ++place) {
      const double slope = root * gradient[place];
      if (slope * slope > kNegligibleSquare * guesses[place])
        gradients[k].push_back({place, static_cast<float>(slope)});
    }
    gradients[k].shrink_to_fit();
  });

  double spare_seconds = 0;
  for (size_t k = 0; k < summands.size(); ++k) {
    spare_seconds += kAffordableEvaluations * evaluator.seconds(evaluator.summands()[summands[k]]) -
                     seconds_for_outer_product(gradients[k]);
  }
  return spare_seconds < 0 ? std::vector<double>() : sum_outer_products(context, gradients, chosen.size());
}

}  // namespace mrf::core
