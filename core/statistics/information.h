// The curvature of a table's loss at some weights, as a dense matrix.
#pragma once

#include <Eigen/Core>

#include "core/parallel.h"
#include "core/training/feature_map.h"
#include "core/training/objective.h"

namespace mrf::core {

struct Information {
  Eigen::VectorXd gradient;
  Eigen::MatrixXd hessian;
  Eigen::MatrixXd score_covariance = {};  // Empty for a likelihood, where it would estimate the Hessian again.
};

// Each reads the job's one example. This takes a Hessian product for each weight, of log Z and of each row with gaps.
// It is MRF_TOO_LARGE unless the backend has them exactly, and in reasonable time.
Information likelihood_information(Context context, const plugin::Job& job, std::span<const double> weights);

// The Hessian of each -log P(variable | the rest) is the covariance of the features over that variable's states. The
// conditionals of one row are not independent, so their scores are summed before they are squared.
Information pseudo_likelihood_information(Context context, const plugin::Job& job, std::span<const double> weights);

// By central differences of a gradient, with a step for each weight.
Information information_by_differences(Context context, Loss& loss, std::span<const double> weights,
                                       const Eigen::VectorXd& steps);

}  // namespace mrf::core
