// Whether a round of sweeps has converged and, if not, what the user should try.
#pragma once

#include <cstdint>
#include <optional>

#include "plugins/gibbs/settings.h"
#include "plugins/gibbs/statistics.h"
#include "plugins/gibbs/unseen.h"

namespace mrf::gibbs {

inline constexpr double kGreatestRHat = 1.05;

inline constexpr const char* kNotMixing = "The chains did not mix when they were last tested; try an exact backend.";
inline constexpr const char* kStoppedEarly = "Sampling was stopped before it had finished; give a longer time limit.";

struct Convergence : Diagnostics {
  // A standard error is known for marginals alone. For `tables`, it is bounded by way of the effective size.
  void require_error(double goal, bool tables);

  bool mixed() const { return r_hat < kGreatestRHat && !missed; }
  bool passed() const { return mixed() && shortfall <= 1 && !stopped; }

  // The autocorrelation time, within reason.
  uint64_t sweeps_between_samples() const;

  // Gives the host the figures, and a warning for each failure.
  void report(Context context, const Settings& settings, uint32_t temperatures) const;

  std::optional<MissedState> missed = std::nullopt;
  uint32_t chains = 0;
  double sweeps = 0;
  double shortfall = 0;  // The sweeps that the goal needs, over those that were made.
  bool stopped = false;
};

}  // namespace mrf::gibbs
