// The Hessian of log Z times a direction, which is the covariance of each count with g: the sum of the direction over
// the entries that an assignment is at.
#pragma once

#include <vector>

#include "plugins/chain/posterior.h"

namespace mrf::chain {

class Covariance {
 public:
  explicit Covariance(const Paths& paths);
  static double bytes(const Paths& paths);

  // Adds to `product`. The posterior must not have been smoothed yet.
  void add_product(const Posterior& posterior, Trellis& trellis, const double* direction, double* product);

 private:
  void forward(const Posterior& posterior, Trellis& trellis, const double* direction);
  void end_path(const Posterior& posterior, Trellis& trellis, const Step& last);
  void step_back(const Posterior& posterior, Trellis& trellis, const Step& previous, const Step& step);

  Link link_;  // Of the direction.

  // By row.
  Aligned unary_;    // Of the direction.
  Aligned past_;     // E[g up to this step | its state].
  Aligned future_;   // P(state) (E[g after this step | its state] - E[g]).
  Aligned product_;  // The covariance of g with being in the state.
};

}  // namespace mrf::chain
