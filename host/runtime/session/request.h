// A caller's request, once it is known to make sense for the model.
#pragma once

#include "host/runtime/model/model.h"
#include "mrf/session.h"

namespace mrf::runtime {

// In the form that the rest of the host relies on: defaults are filled in, the fields of outputs that are not asked for
// are zero, and evidence that observes nothing is null.
mrf_request checked_request(const mrf_request* given, const mrf_model& model);

// The same for a batch, whose evidence stays as it was given.
mrf_batch_request checked_request(const mrf_batch_request* given, const mrf_model& model);

// As a message names a row of a batch.
std::string row_name(size_t row);

}  // namespace mrf::runtime
