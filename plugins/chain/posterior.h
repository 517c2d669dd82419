// The distribution of a chain under some evidence, by whichever pass its range allows.
#pragma once

#include "core/random.h"
#include "plugins/chain/trellis.h"

namespace mrf::chain {

// It lives in the trellis, until the trellis is next used.
class Posterior {
 public:
  Posterior(Trellis& trellis, const int32_t* evidence);

  // If it is log zero, nothing else may be asked.
  double log_z() const { return log_z_; }

  // Fills trellis.weights in proportion to the chances of the step's states, given the state after it or
  // MRF_UNOBSERVED, and returns their sum. The link between the two must be loaded.
  double weigh(const Step& step, int32_t next) const;

  void draw(core::Random& random, uint64_t count, int32_t* samples) const;

  // Fills trellis.marginals, and adds to the counts unless they are null. It may be called once.
  void smooth(double* counts) const;

 private:
  Trellis& trellis_;
  double log_z_;
  bool scaled_;
};

// The joint of any variables, with a pass for each assignment of all but the last. `evidence` has a place for each
// variable, and is restored.
void fill_joint(Trellis& trellis, const Graph& graph, Scope scope, double log_z, int32_t* evidence, double* joint);

}  // namespace mrf::chain
