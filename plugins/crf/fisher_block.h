// A guess at the Hessian among the weights that are seen most.
#pragma once

#include "core/training/dense_block.h"
#include "core/training/evaluator.h"

namespace mrf::crf {

// Frequent features are nearly sums of each other, across attributes, labels and neighbouring variables. No diagonal
// can show that, and it is what holds L-BFGS back. Near the optimum the Hessian is about the sum of g g' over the
// examples' gradients g (the empirical Fisher information), which has all those relations and needs only counts.
//
// The block has the weights with the least `inverse_curvatures`, and comes from `summands`, whose examples have nothing
// missing. It is empty if their gradients are so dense that it would cost more than a few evaluations.
core::DenseBlock fisher_block(plugin::Context context, const plugin::Job& job, core::Evaluator& evaluator,
                              std::span<const size_t> summands, std::span<const double> weights,
                              std::span<const float> inverse_curvatures);

}  // namespace mrf::crf
