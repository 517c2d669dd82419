// How sure the fitted weights of a table are.
#pragma once

#include <vector>

#include "core/parallel.h"
#include "core/training/objective.h"
#include "mrf/plugin/training.hpp"

namespace mrf::core {

inline constexpr size_t kMostErrorWeights = 1 << 13;

struct StandardErrors {
  std::vector<double> errors;  // Infinite for a weight that the data do not identify.
  std::vector<double> shifts;  // How far each weight is from where the data alone would put it.
};

// For the first `count` weights; the others are fitted too, and their uncertainty counts. With H the Hessian of the
// loss without its penalties, the covariance is 1 / H; or for the pseudo-likelihood the sandwich (1 / H) J (1 / H),
// where J is the covariance of the rows' scores. A row's weight counts as that many rows.
//
// Plain tables always make H singular, which harms only the weights that have a part in its null space. A weight can
// also be unidentified although H is not singular: the likelihood goes on rising towards infinity, or is level along a
// curve, and the fit stopped somewhere on the way. A step of Newton's method shows both, since it changes that
// weight's variance severalfold and leaves the others as they were. After a strong penalty it takes a few steps, and
// the last one tells.
//
// Where the rows are elsewhere, `whole` is their negative log-likelihood, and H comes from differences of its gradient.
StandardErrors standard_errors(Context context, const plugin::Job& job, std::span<const double> weights, size_t count,
                               bool pseudo, Loss* whole = nullptr);

}  // namespace mrf::core
