// The answer to a query, and the estimate of its cost.
#pragma once

#include "host/reports/writer.h"
#include "mrf/session.hpp"

namespace mrf::reports {

// "exact", "converged" or "unconverged".
const char* quality_name(mrf_quality quality);

// "exact", "approximate" or "stochastic".
const char* kind_name(mrf_kind kind);

// Only the joints, `best_count` and `maximised` of the request are used. An assignment lists the maximised variables
// or, if there are none, all that have a state.
void write_answer(const Request& request, const Result& result, Warnings warnings, Writer& out);

// What a batch has beside its arrays.
void write_batch_notes(const BatchResult& result, Writer& out);

inline double bytes_of(const mrf_estimate& estimate) { return estimate.program_bytes + estimate.state_bytes; }

void write_estimate(const mrf_estimate& estimate, Writer& out);

}  // namespace mrf::reports
