// Maximum likelihood with whichever backend the job brings.
#pragma once

#include <memory>

#include "core/training/likelihood.h"
#include "core/training/training_loop.h"

namespace mrf::core {

inline constexpr double kDefaultTolerance = 1e-7;

// That of a conditional random field, from the largest absolute value of an attribute. It is looser, except where
// values are far from scaled: L-BFGS then meets plateaus that look like the end, several percent above the optimum.
inline double default_conditional_tolerance(double largest_value) {
  return largest_value > 32 ? kDefaultTolerance : 1e-4;
}

// The job's starting weights, or zeros.
std::vector<double> given_start(const plugin::Job& job);

// The likelihood with its value and its gradient, which L-BFGS needs; or null if the backend can only sample.
std::unique_ptr<Likelihood> plan_smooth_likelihood(Context context, const TrainingJob& job,
                                                   mrf_outputs outputs = MRF_LOG_Z | MRF_COUNTS);

// The log-likelihood of the job's held-out examples; or null if it has none.
HeldOutFit held_out_likelihood(Context context, const TrainingJob& job);

// Runs the training loop, with an optimiser of the likelihood. `method` is a literal.
void maximise_likelihood(Context context, const TrainingJob& job, Likelihood& likelihood, const char* method,
                         Optimiser& optimiser, std::vector<double> start, mrf_outcome& outcome);

}  // namespace mrf::core
