// What is minimised: a smooth loss, and a penalty on the weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "core/archive.h"

namespace mrf::core {

class Loss {
 public:
  virtual ~Loss() = default;

  // Overwrites the gradient and returns the value. A noisy loss has no value, and returns NaN.
  virtual double evaluate(std::span<const double> weights, std::span<double> gradient) = 0;

  // A positive guess at the second derivative along each weight; or nothing, if they are best treated alike.
  virtual std::vector<double> curvatures() { return {}; }

  // How far the value may be from the one that the gradient belongs to, as a share of it.
  virtual double relative_error() const { return 0; }

  // For a loss that carries something from one evaluation to the next.
  virtual void transfer(Archive& /*archive*/) {}
};

// l1 * |w| + l2 * w^2, for each weight.
struct Penalty {
  double l1 = 0;
  double l2 = 0;

  double operator()(double weight) const { return l1 * std::abs(weight) + l2 * weight * weight; }

  // The slope of loss + penalty. At zero, where |w| has a kink, it is that of the side that goes down, if one does.
  double slope(double weight, double loss_slope) const {
    if (weight == 0) return shrink(loss_slope, l1);
    return loss_slope + 2 * l2 * weight + std::copysign(l1, weight);
  }

  // Moves a value towards zero, and not past it.
  static double shrink(double value, double amount) { return value - std::clamp(value, -amount, amount); }
};

}  // namespace mrf::core
