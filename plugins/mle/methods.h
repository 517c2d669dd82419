// The ways to fit a table of data. Each takes a job with one example, whose tolerance is set.
#pragma once

#include "mrf/plugin/training.hpp"

namespace mrf::mle {

// In the order in which the plugin declares them.
enum Option : size_t { kMethod, kRestarts };

// In the order of the option's choices.
enum class Method { kAuto, kLbfgs, kIpf, kPseudo, kStochastic };

void fit(Method method, plugin::Context context, const plugin::Job& job, mrf_outcome& outcome);

}  // namespace mrf::mle
