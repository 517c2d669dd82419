// The loop that every method shares: reports, held-out rows, checkpoints, and the best weights at a stop.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/training/optimiser.h"
#include "mrf/plugin/training.hpp"

namespace mrf::core {

// The fit of some weights to the held-out rows; greater is better.
using HeldOutFit = std::function<double(std::span<const double>)>;

struct Method {
  const char* name;  // A literal.
  Optimiser& optimiser;
  HeldOutFit held_out_fit = nullptr;
};

// The name of the method that made the job's checkpoint; empty if it has none.
std::string method_to_resume(const plugin::Job& job);

// Starts from the job's checkpoint, or else from `start`. Fills the outcome as if the loss were the negative
// log-likelihood, but leaves its quality.
void run_training_loop(Context context, const plugin::Job& job, const Method& method, std::vector<double> start,
                       mrf_outcome& outcome);

}  // namespace mrf::core
