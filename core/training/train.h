// Maximum likelihood with whichever backend the job brings.
#pragma once

#include <memory>

#include "core/training/likelihood.h"
#include "core/training/training_loop.h"

namespace mrf::core {

// Of a table, and of a conditional random field.
inline constexpr double kDefaultTolerance = 1e-7;
inline constexpr double kDefaultConditionalTolerance = 1e-4;

// The job's starting weights, or zeros.
std::vector<double> given_start(const plugin::Job& job);

// The likelihood with its value and its gradient, which L-BFGS needs; or null if the backend can only sample.
std::unique_ptr<Likelihood> plan_smooth_likelihood(Context context, const plugin::Job& job,
                                                   mrf_outputs outputs = MRF_LOG_Z | MRF_COUNTS);

// The log-likelihood of the job's held-out examples; or null if it has none.
HeldOutFit held_out_likelihood(Context context, const plugin::Job& job);

// Runs the training loop, with an optimiser of the likelihood. `method` is a literal.
void maximise_likelihood(Context context, const plugin::Job& job, const Likelihood& likelihood, const char* method,
                         Optimiser& optimiser, std::vector<double> start, mrf_outcome& outcome);

}  // namespace mrf::core
