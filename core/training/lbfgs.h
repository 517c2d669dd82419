// L-BFGS, and its orthant-wise form (Andrew and Gao, 2007) when there is an L1 penalty.
#pragma once

#include "core/training/inverse_hessian.h"
#include "core/training/optimiser.h"

namespace mrf::core {

// While no weight changes sign, |w| is linear and the objective is smooth. So a step keeps to one orthant: a weight
// that would cross zero stops there, and a weight at zero leaves only downhill.
class Lbfgs : public Optimiser {
 public:
  Lbfgs(Context context, Loss& loss, size_t weight_count, Penalty penalty, double tolerance);

  void start(std::vector<double> weights) override;
  std::optional<mrf_ending> step() override;
  std::span<const double> weights() const override { return here_.weights; }
  Evaluation evaluation() const override { return here_.evaluation; }
  void transfer(Archive& archive) override;

  // Its first guess at the inverse of the second derivative along each weight.
  std::span<const float> diagonal() const { return inverse_hessian_.diagonal(); }

  // Before the first step: starts from these weights instead, with that block of the Hessian there, if the
  // objective is lower.
  void jump_if_better(std::span<const double> weights, DenseBlock block);

  // Forgets its history, and takes the block as its guess at the Hessian. An empty block changes nothing.
  void restart_from(DenseBlock block);

 private:
  struct Point {
    std::vector<double> weights;
    std::vector<double> gradient;  // Of the loss alone.
    Evaluation evaluation;
  };

  void evaluate(Point& point);
  double choose_direction();
  bool search_line(double slope);
  double move_trial(double length);
  double slope_at_trial() const;
  void accept_trial();

  // The sum of term(i) over the weights.
  template <class Term>
  double sum(const Term& term) const;

  Context context_;
  Loss& loss_;
  Penalty penalty_;
  Plateau plateau_;
  InverseHessian inverse_hessian_;
  Point here_;
  Point trial_;
  std::vector<double> direction_;
  double first_step_ = 1;  // The length of the first trial. It grows while the objective curves downwards.
};

}  // namespace mrf::core
