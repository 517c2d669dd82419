// Stochastic gradient descent on small batches of examples: the quick way to a rough fit.
#pragma once

#include "core/random.h"
#include "core/training/likelihood.h"
#include "plugins/crf/settings.h"

namespace mrf::crf {

// Each example of a batch moves each weight by
//
//   -rate * (the feature under the model - the feature in the data),   1 / rate = stiffness + crowding.
//
// A step is stable while the rate is under 2 / the curvature, and a label's probability p adds a curvature of
// p (1 - p) <= 1/4. So the stiffness is 1/8 of the squared norm of a variable's attributes, which all move together.
// The crowding is 1/4 of the times that a batch has the attribute. It damps only the frequent ones, whose steps pile
// up. The rest share one rate, so their steps stay in the span of the examples, outside which only the penalty curves
// and L-BFGS crawls. All rates fall geometrically.
//
// A batch's examples are run in parallel at the same weights, and their steps are added in order. They are of one form
// where they can be, so that they share a backend's state.
class BatchDescent {
 public:
  // The penalty, which touches every weight, is applied after each stage.
  static constexpr size_t kStagesPerPass = 8;

  // It starts from zero, and takes only `summands`, whose examples have nothing missing. It moves slots, so each term
  // must be a weight of its own, with no coefficient.
  BatchDescent(plugin::Context context, const plugin::Job& job, core::Likelihood& likelihood,
               std::vector<size_t> summands);

  void take_stage(size_t stage);

  // Moves each value by that share of its way to the weight.
  void blend_into(std::span<double> weights, double share) const;

 private:
  void set_rates(const plugin::Job& job, const core::BySlot& feature_squares);
  void deal_batches();
  void take_batch(std::span<const size_t> batch, double rate_scale);

  plugin::Context context_;
  core::Evaluator& evaluator_;
  Settings settings_;
  core::Penalty penalty_;
  core::Random random_;
  std::vector<size_t> order_;
  std::vector<std::span<const size_t>> batches_;  // Parts of that.
  core::BySlot weights_;
  core::BySlot rates_;
  std::vector<std::vector<double>> residuals_;  // For each example of a batch, by entry.
};

}  // namespace mrf::crf
