// Trains a conditional random field with whichever backend the job brings.
#pragma once

#include "mrf/plugin/training.hpp"

namespace mrf::crf {

// Needs only counts from the backend. It gives no objective and no log-likelihood.
void train_by_sampling(plugin::Context context, const plugin::Job& job, mrf_outcome& outcome);

// By L-BFGS where the backend allows, and otherwise by sampling. The job's tolerance must be set.
void train_by_likelihood(plugin::Context context, const plugin::Job& job, mrf_outcome& outcome);

}  // namespace mrf::crf
