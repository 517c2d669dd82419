// A guess at the Hessian among the weights that are seen most.
#pragma once

#include <functional>

#include "core/training/dense_block.h"
#include "core/training/evaluator.h"
#include "core/training/objective.h"

namespace mrf::core {

struct FisherSettings {
  size_t size = 1024;
  double ridge = 0.03;  // A share of the diagonal guess, which stands in for the directions that no example shows.
};

// The lower triangle of the sum for some weights, which are in rising order; or nothing.
using OuterProducts = std::function<std::vector<double>(std::span<const uint32_t> chosen)>;

// Frequent features are nearly sums of each other, across attributes, labels and neighbouring variables. No diagonal
// can show that, and it is what holds L-BFGS back. Near the optimum the Hessian is about the sum of g g' over the
// examples' gradients g (the empirical Fisher information), which has all those relations and needs only counts.
//
// The block has the weights with the least `inverse_curvatures`.
DenseBlock fisher_block(std::span<const double> weights, std::span<const float> inverse_curvatures, Penalty penalty,
                        size_t example_count, FisherSettings settings, const OuterProducts& outer_products);

// Those of the examples with nothing missing; or none, unless each weight is the term of its number.
std::vector<size_t> complete_summands(const plugin::Job& job, const Evaluator& evaluator);

// That sum over a job, from its complete summands. It is empty if their gradients are so dense that it would cost more
// than a few evaluations.
std::vector<double> sum_gradient_products(Context context, const plugin::Job& job, Evaluator& evaluator,
                                          std::span<const double> weights, std::span<const uint32_t> chosen,
                                          std::span<const float> inverse_curvatures);

}  // namespace mrf::core
