// Stochastic gradient descent on small batches of examples: the quick way to a rough fit.
#pragma once

#include "core/random.h"
#include "core/training/likelihood.h"

namespace mrf::crf {

// Each example of a batch moves each weight by
//
//   -rate * (the feature under the model - the feature in the data),   1 / rate = stiffness + crowding.
//
// The stiffness is in proportion to the squared norm of a variable's attributes, and is the same for all weights. That
// matters: the steps then stay in the span of the examples, outside which only the penalty curves and L-BFGS crawls.
// The crowding is in proportion to how often a batch has the attribute. It damps only the frequent ones, whose steps
// would pile up. All rates fall from pass to pass.
//
// A batch's examples are run in parallel at the same weights, and their steps are added in order.
class BatchDescent {
 public:
  // The penalty, which touches every weight, is applied after each stage.
  static constexpr size_t kStagesPerPass = 8;

  // It starts from zero, and takes only `summands`, whose examples have nothing missing. It moves slots, so each term
  // must be a weight of its own, with no coefficient.
  BatchDescent(plugin::Context context, const plugin::Job& job, core::Likelihood& likelihood,
               std::vector<size_t> summands);

  // Whether the L2 penalty is strong enough to undo, within a few passes, what the noisy steps leave in directions that
  // no example shows. If it is not, L-BFGS takes longer over those than it would have taken from zero.
  bool is_worthwhile() const;

  void take_stage(size_t stage);

  // Moves each value by that share of its way to the weight.
  void blend_into(std::span<double> weights, double share) const;

 private:
  void set_rates(const plugin::Job& job, const core::BySlot& feature_squares);
  void take_batch(std::span<size_t> batch, double rate_scale);

  plugin::Context context_;
  core::Evaluator& evaluator_;
  double l2_;
  double stiffness_ = 0;
  core::Random random_;
  std::vector<size_t> order_;
  core::BySlot weights_;
  core::BySlot rates_;
  std::vector<std::vector<double>> residuals_;  // For each example of a batch, by entry.
};

}  // namespace mrf::crf
