// Stochastic gradient descent on small batches of examples: the quick way to a rough fit.
#pragma once

#include "core/random.h"
#include "core/training/likelihood.h"
#include "core/training/objective.h"

namespace mrf::core {

struct DescentSettings {
  Penalty penalty;
  uint64_t seed = 0;
  size_t batch_size = 16;                       // In examples of average size.
  std::span<const double> start = {};           // None: zeros.
  std::span<const double> penalty_shares = {};  // By weight, where the job has only some of the examples.
};

// Each example of a batch moves each weight by
//
//   -rate * (the feature under the model - the feature in the data),   1 / rate = stiffness + crowding.
//
// A step is stable while the rate is under 2 / the curvature, and a label's probability p adds a curvature of
// p (1 - p) <= 1/4. So the stiffness is 1/8 of the squared norm of a variable's attributes, which all move together.
// The crowding is 1/4 of the times that a batch has the attribute. It damps only the frequent ones, whose steps pile
// up. The rest share one rate, so their steps stay in the span of the examples, outside which only the penalty curves
// and L-BFGS crawls.
//
// A batch's examples are run in parallel at the same weights, and their steps are added in order. They are of one form
// where they can be, so that they share a backend's state.
class BatchDescent {
 public:
  // The penalty, which touches every weight, is applied after each stage.
  static constexpr size_t kStagesPerPass = 8;

  // It takes only `summands`, whose examples have nothing missing. It moves slots, so each term must be a weight of its
  // own, with no coefficient.
  BatchDescent(Context context, const plugin::Job& job, Likelihood& likelihood, std::vector<size_t> summands,
               const DescentSettings& settings);

  // The next part of a pass, at that share of the largest stable rates.
  void take_stage(double rate_scale);

  // Moves each value by that share of its way to the weight.
  void blend_into(std::span<double> weights, double share) const;

 private:
  void set_rates(const plugin::Job& job, const BySlot& feature_squares);
  void deal_batches();
  void take_batch(std::span<const size_t> batch, double rate_scale);

  Context context_;
  Evaluator& evaluator_;
  size_t batch_size_;
  Penalty penalty_;
  Random random_;
  size_t stage_ = 0;
  std::vector<size_t> order_;
  std::vector<std::span<const size_t>> batches_;  // Parts of that.
  BySlot weights_;
  BySlot rates_;
  BySlot penalty_rates_;                        // Empty if they are the same.
  std::vector<std::vector<double>> residuals_;  // For each example of a batch, by entry.
};

}  // namespace mrf::core
