#include "plugins/gibbs/convergence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace mrf::gibbs {

void Convergence::require_error(double goal, bool tables) {
  const double error = tables ? std::max(standard_error, 0.5 / std::sqrt(effective_size)) : standard_error;
  shortfall = error * error / (goal * goal);
}

uint64_t Convergence::sweeps_between_samples() const {
  const double longest = mixed() ? 1000 : 10;  // No thinning helps chains that do not mix.
  return std::lround(std::clamp(sweeps * chains / effective_size, 1.0, longest));
}

void Convergence::report(Context context, const Settings& settings, uint32_t temperatures) const {
  context.diagnose("chains", chains);
  context.diagnose("sweeps", sweeps);
  context.diagnose("temperatures", temperatures);
  context.diagnose("r_hat", r_hat);
  context.diagnose("effective_sample_size", effective_size);
  context.diagnose("greatest_standard_error", standard_error);

  const char* const longer = settings.sweeps ? "more sweeps" : "a longer time limit";
  const char* const stronger = settings.plain ? "plain=false" : "a larger block_entries";
  if (missed) {
    context.warn(
        fmt::format("No chain ever moved variable {} to its state {} (both counted from 0), which is not known "
                    "to be impossible or rare; try {}, or an exact backend.",
                    missed->variable, missed->state, stronger));
  }
  if (r_hat >= kGreatestRHat) {
    context.warn(fmt::format("The chains disagree: split R-hat is {:.2f}, and should be under {}; try {} or {}.", r_hat,
                             kGreatestRHat, longer, stronger));
  }
  if (stopped) {
    context.warn(kStoppedEarly);
  } else if (mixed() && shortfall > 1) {
    context.warn(
        fmt::format("The time ran out with a standard error of {:.2g}; give a longer time limit, or a larger "
                    "max_standard_error than {}.",
                    settings.probability_error * std::sqrt(shortfall), settings.probability_error));
  }
}

}  // namespace mrf::gibbs
