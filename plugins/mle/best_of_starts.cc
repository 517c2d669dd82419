#include "plugins/mle/best_of_starts.h"

#include <fmt/format.h>

#include <algorithm>

#include "plugins/mle/random_start.h"

namespace mrf::mle {
namespace {

// It stays where it is if it is stopped.
void climb_roughly(core::Optimiser& optimiser) {
  constexpr int kMostSteps = 200;
  core::Plateau plateau(1e-5, 10);
  try {
    for (int count = 0; count < kMostSteps && !optimiser.step() && !plateau.reached(optimiser.evaluation().objective);)
      ++count;
  } catch (const Error& error) {
    if (error.status() != MRF_STOPPED) throw;
  }
}

}  // namespace

void BestOfStarts::start(std::vector<double> weights) {
  best_->start(weights);
  try {
    for (uint64_t number = 0; start_count_ > 1 && number < start_count_; ++number) {
      context_.progress(fmt::format("start {} of {}", number + 1, start_count_).c_str(),
                        static_cast<double>(number) / static_cast<double>(start_count_));
      std::unique_ptr<core::Optimiser> rival = make_();
      rival->start(number == 0 ? weights : random_start(context_, job_, number));
      climb_roughly(*rival);
      context_.log(MRF_LOG_DEBUG,
                   fmt::format("start {} ends near a mean log-likelihood of {:.7g}", number + 1,
                               -rival->evaluation().loss / core::total_row_weight(job_.training_examples())));
      if (rival->evaluation().objective < evaluation().objective) best_ = std::move(rival);
    }
  } catch (const Error& error) {
    if (error.status() != MRF_STOPPED) throw;
  }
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
