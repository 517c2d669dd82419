#include "plugins/mle/table_lbfgs.h"

#include "plugins/mle/row_covariance.h"

namespace mrf::mle {

TableLbfgs::TableLbfgs(core::Context context, const plugin::Job& job, core::Likelihood& likelihood)
    : Lbfgs(context, likelihood, job.features->weight_count, {job.l1, job.l2}, job.tolerance),
      context_(context),
      job_(job),
      likelihood_(likelihood) {}

std::optional<mrf_ending> TableLbfgs::step() {
  if (job_.l1 == 0 && (steps_ == 16 || steps_ == 48 || steps_ == 144)) {
    restart_from(row_covariance(context_, job_, likelihood_.evaluator(), weights(), diagonal()));
  }
  const std::optional<mrf_ending> ending = Lbfgs::step();
  if (steps_ < UINT8_MAX) ++steps_;
  return ending;
}

void TableLbfgs::transfer(core::Archive& archive) {
  archive(steps_);
  Lbfgs::transfer(archive);
}

}  // namespace mrf::mle
