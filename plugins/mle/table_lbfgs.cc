#include "plugins/mle/table_lbfgs.h"

#include <fmt/format.h>

#include <algorithm>

#include "plugins/mle/random_start.h"
#include "plugins/mle/row_covariance.h"

namespace mrf::mle {
namespace {

constexpr int kMostRoughSteps = 200;
constexpr double kRoughTolerance = 1e-5;

}  // namespace

TableLbfgs::TableLbfgs(core::Context context, const plugin::Job& job, core::Likelihood& likelihood,
                       uint64_t start_count)
    : Lbfgs(context, likelihood, job.features->weight_count, {job.l1, job.l2}, job.tolerance),
      context_(context),
      job_(job),
      likelihood_(likelihood),
      start_count_(start_count) {}

// Each climb has an optimiser of its own, and this one goes on from the best as it would from a checkpoint.
void TableLbfgs::start(std::vector<double> weights) {
  Lbfgs::start(weights);
  try {
    for (uint64_t number = 0; start_count_ > 1 && number < start_count_; ++number) {
      context_.progress(fmt::format("start {} of {}", number + 1, start_count_).c_str(),
                        static_cast<double>(number) / static_cast<double>(start_count_));
      TableLbfgs rival(context_, job_, likelihood_);
      rival.start(number == 0 ? weights : random_start(context_, job_, number));
      rival.climb_roughly();
      context_.log(MRF_LOG_DEBUG,
                   fmt::format("start {} ends near a mean log-likelihood of {:.7g}", number + 1,
                               -rival.evaluation().loss / core::total_row_weight(job_.training_examples())));
      if (!(rival.evaluation().objective < evaluation().objective)) continue;
      core::Archive saved;
      rival.transfer(saved);
      core::Archive restored(saved.saved());
      transfer(restored);
    }
  } catch (const Error& error) {
    if (error.status() != MRF_STOPPED) throw;
  }
}

// It stays where it is if it is stopped.
void TableLbfgs::climb_roughly() {
  core::Plateau plateau(kRoughTolerance, 10);
  try {
    for (int count = 0; count < kMostRoughSteps && !step() && !plateau.reached(evaluation().objective);) ++count;
  } catch (const Error& error) {
    if (error.status() != MRF_STOPPED) throw;
  }
}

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

// Early stopping needs the whole way from the start.
uint64_t default_start_count(const plugin::Job& job, core::Likelihood& likelihood) {
  constexpr double kMostStarts = 10;
  constexpr double kTypicalSteps = 80;
  if (job.patience > 0 || !starts_at_a_saddle(job)) return 1;
  return static_cast<uint64_t>(
      std::clamp(job.time_limit / 2 / (kTypicalSteps * likelihood.seconds()), 1.0, kMostStarts));
}

}  // namespace mrf::mle
