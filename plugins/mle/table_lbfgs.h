// L-BFGS on the likelihood of a table.
#pragma once

#include "core/training/lbfgs.h"
#include "core/training/likelihood.h"

namespace mrf::mle {

// Once the weights are good enough to fill the gaps with, and again later, it starts afresh from the rows' covariance.
// An L1 penalty holds many weights at zero, of which that knows nothing.
class TableLbfgs : public core::Lbfgs {
 public:
  TableLbfgs(core::Context context, const plugin::Job& job, core::Likelihood& likelihood);

  std::optional<mrf_ending> step() override;
  void transfer(core::Archive& archive) override;

 private:
  core::Context context_;
  const plugin::Job& job_;
  core::Likelihood& likelihood_;
  uint8_t steps_ = 0;
};

}  // namespace mrf::mle
