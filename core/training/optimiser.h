// A way to improve weights, one iteration at a time.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "core/parallel.h"
#include "core/training/objective.h"
#include "mrf/plugin/training.h"

namespace mrf::core {

inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

// Loops over weights take this many at a time.
inline constexpr size_t kWeightGrain = size_t{1} << 14;

// How good some weights are.
struct Evaluation {
  double loss = kUnknown;
  double objective = kUnknown;
  double slope = kUnknown;       // The steepest of the objective along one weight.
  double loss_slope = kUnknown;  // The same for the loss alone.

  void transfer(Archive& archive) { archive(loss, objective, slope, loss_slope); }
};

Evaluation evaluate_objective(Context context, Penalty penalty, std::span<const double> weights, double loss,
                              std::span<const double> gradient);

// The example trainer of release 1.0.0 uses these names, and `Optimiser::standing`.
using Standing = Evaluation;
inline constexpr auto& assess = evaluate_objective;

class Optimiser {
 public:
  virtual ~Optimiser() = default;

  // Either this or a `transfer` from a checkpoint comes first.
  virtual void start(std::vector<double> weights) = 0;

  // Returns an ending when there is no use in going on. If it throws, the optimiser is where it was before.
  virtual std::optional<mrf_ending> step() = 0;

  virtual std::span<const double> weights() const = 0;
  virtual Evaluation evaluation() const { return standing(); }
  virtual void transfer(Archive& archive) = 0;

 private:
  virtual Standing standing() const { return {}; }
};

// Sees when an objective has levelled off: its fall over the last few iterations is within the tolerance.
class Plateau {
 public:
  Plateau(double tolerance, size_t span) : tolerance_(tolerance), span_(span) {}

  // The fall that is too small to matter.
  double negligible(double objective) const { return tolerance_ * std::max(std::abs(objective), 1.0); }

  bool reached(double objective) {
    recent_.push_back(objective);
    if (recent_.size() <= span_) return false;
    const double fall = recent_.front() - objective;
    recent_.erase(recent_.begin());
    return fall <= negligible(objective);
  }

  void transfer(Archive& archive) {
    archive(recent_);
    Archive::require(recent_.size() <= span_);
  }

 private:
  double tolerance_;
  size_t span_;
  std::vector<double> recent_;
};

}  // namespace mrf::core
