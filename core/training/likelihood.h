// The negative log-likelihood of some examples, from any backend.
#pragma once

#include "core/training/evaluator.h"
#include "core/training/objective.h"

namespace mrf::core {

// By weight: the sum of its feature's squares in the data, and the largest square.
struct FeatureScales {
  explicit FeatureScales(size_t weight_count) : squares(weight_count), largest(weight_count) {}

  std::vector<double> squares;
  std::vector<double> largest;
};

std::vector<double> curvatures_from(Context context, FeatureScales scales, bool conditional);

// For one row, -log P = log Z - log Z(row), and the gradient of each log Z by entry is the backend's counts.
//
// For a complete row, log Z(row) is its log measure, which is linear in the weights. All such rows are therefore summed
// once, into `observed_`, and cost nothing afterwards. That leaves one run for each example, and batches of the rows
// that have something missing.
//
// The summands are cut into portions by their cost alone. Each portion has a gradient of its own, and these are added
// in order, so the result does not depend on the number of threads.
class Likelihood : public Loss {
 public:
  // `outputs` is MRF_LOG_Z for the value, MRF_COUNTS for the gradient, or both. It plans for about `evaluations`, and
  // leaves compiling until it is first used.
  Likelihood(Context context, const TrainingJob& job, Examples examples, mrf_outputs outputs, double evaluations);

  mrf_kind kind() const { return evaluator_.kind(); }
  mrf_quality quality() const;  // The worst in the last evaluation.

  // The gradient is empty if the counts were not asked for.
  double evaluate(std::span<const double> weights, std::span<double> gradient) override;
  std::vector<double> curvatures() override;
  double relative_error() const override { return kind() == MRF_KIND_EXACT ? 0 : 1e-6; }
  void transfer(Archive& archive) override { evaluator().transfer(archive); }

  // Of one evaluation on one thread, by the backends' estimates.
  double seconds();

  FeatureScales feature_scales();

  // Prepared.
  Evaluator& evaluator();

  // By slot: the sum, over the rows and their factors, of the square of the attribute's value where the row selects
  // the slot's entry. It is valid until the next call of any kind.
  const BySlot& feature_squares();

 private:
  struct Portion {
    size_t begin = 0;
    size_t end = 0;
    double loss = 0;
    mrf_quality quality = MRF_EXACT;
  };

  void cut_portions();
  void sum_complete_rows();
  void evaluate_portion(Portion& portion, double* sum, uint32_t worker);

  // Each calls `add` to add to a sum by slot that starts at zero, and gives the total.
  template <class Add>
  const BySlot& sum_over_portions(const Add& add);
  template <class Add>
  const BySlot& sum_over_examples(const Add& add);

  Context context_;
  plugin::Job job_;
  Features features_;
  Examples examples_;
  mrf_outputs outputs_;
  Evaluator evaluator_;
  std::vector<Portion> portions_;
  std::vector<BySlot> sums_;
  BySlot packed_weights_;
  std::vector<double> observed_;  // The complete rows' log measure is observed_base_ + observed_ . weights.
  double observed_base_ = 0;
};

}  // namespace mrf::core
