// L-BFGS on the likelihood of a table, which with gaps or hidden variables may have several maxima.
#pragma once

#include "core/training/lbfgs.h"
#include "core/training/likelihood.h"

namespace mrf::mle {

// Once the weights are good enough to fill the gaps with, and again later, it starts afresh from the rows' covariance.
// An L1 penalty holds many weights at zero, of which that knows nothing.
class TableLbfgs : public core::Lbfgs {
 public:
  // With several starts, `start` climbs from the given weights and from random ones, and stays on the highest hill.
  TableLbfgs(core::Context context, const plugin::Job& job, core::Likelihood& likelihood, uint64_t start_count = 1);

  void start(std::vector<double> weights) override;
  std::optional<mrf_ending> step() override;
  void transfer(core::Archive& archive) override;

 private:
  void climb_roughly();

  core::Context context_;
  const plugin::Job& job_;
  core::Likelihood& likelihood_;
  uint64_t start_count_;
  uint8_t steps_ = 0;
};

// As many as the time allows, for a job with a hidden variable that is to find its own way; otherwise 1.
uint64_t default_start_count(const plugin::Job& job, core::Likelihood& likelihood);

}  // namespace mrf::mle
