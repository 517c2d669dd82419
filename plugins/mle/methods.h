// The ways to fit a table of data. Each takes a job with one example, whose tolerance is set.
#pragma once

#include <optional>

#include "core/training/summands.h"

namespace mrf::mle {

// In the order of the option's choices.
enum class Method { kAuto, kLbfgs, kIpf, kPseudo, kStochastic };

using plugin::Context;
using plugin::Example;

struct Job : core::TrainingJob {
  std::optional<uint64_t> restarts = {};
};

void fit(Method method, plugin::Context context, Job job, mrf_outcome& outcome);

}  // namespace mrf::mle
