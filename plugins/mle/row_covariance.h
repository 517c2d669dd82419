// A guess at the Hessian of a table's likelihood, for tables with gaps.
#pragma once

#include "core/training/dense_block.h"
#include "core/training/evaluator.h"

namespace mrf::mle {

// Factors that overlap have features that are nearly sums of each other. No diagonal can show that, so L-BFGS needs
// hundreds of iterations, and with gaps each is a pass over the rows. At the optimum the Hessian is about the
// covariance, over the rows, of the features' expected values given each row, which takes one such pass.
//
// The block has the weights with the least `inverse_curvatures`. It is empty if it would cost more than a few dozen
// evaluations, as it does when few rows have gaps.
core::DenseBlock row_covariance(core::Context context, const plugin::Job& job, core::Evaluator& evaluator,
                                std::span<const double> weights, std::span<const float> inverse_curvatures);

}  // namespace mrf::mle
