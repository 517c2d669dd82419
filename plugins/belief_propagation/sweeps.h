// How a run of sweeps is damped, and how it ended.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "mrf/plugin/context.hpp"
#include "mrf/plugin/query.h"

namespace mrf::belief_propagation {

struct Sweeps {
  enum End : uint8_t { kConverged, kOutOfSweeps, kStopped, kStoppedEarly, kUnderflow };
  End end;
  int count = 0;
  double residual = 1;
  double damping = 0;
};

// Halves the step whenever several sweeps in a row bring no real gain.
class Damper {
 public:
  double after(double residual) {
    constexpr int kPatience = 6;
    stalled_ = residual < 0.9 * least_ ? 0 : stalled_ + 1;
    if (stalled_ == 0) least_ = residual;
    if (stalled_ == kPatience * (1 + halvings_) && halvings_ < 3) {
      ++halvings_;
      least_ = HUGE_VAL;
    }
    return 1 - std::exp2(-halvings_);
  }

 private:
  double least_ = HUGE_VAL;
  int stalled_ = 0;
  int halvings_ = 0;
};

// Gives the host the figures and, unless they converged, a warning. Returns their quality.
inline mrf_quality report(plugin::Context context, const Sweeps& sweeps) {
  context.diagnose("sweeps", sweeps.count);
  context.diagnose("residual", sweeps.residual);
  if (sweeps.damping > 0) context.diagnose("damping", sweeps.damping);
  if (sweeps.end == Sweeps::kConverged) return MRF_CONVERGED;
  context.warn(
      fmt::format("The messages had not settled {}. Allow more time or memory, or set more damping.",
                  sweeps.end == Sweeps::kStopped ? "when the run was stopped" : "after all the sweeps allowed"));
  return MRF_UNCONVERGED;
}

}  // namespace mrf::belief_propagation
