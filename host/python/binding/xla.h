// The targets of XLA's foreign function interface, through which compiled JAX code reaches a session.
#pragma once

#include <cstdint>

#include "host/python/binding/shared_session.h"

namespace mrf::python {

// Returns the number by which a call names the session. XLA does not say when the last program that holds the number
// has gone, so the session lasts as long as the process.
int64_t keep_for_xla(SharedSession& session);

// From log-tables and evidence to log Z and counts.
void* xla_evaluate_handler();

// From log-tables, evidence, weights and the counts for weights of 1, to the counts for those weights.
void* xla_reweigh_handler();

// From log-tables, evidence and seeds to samples.
void* xla_draw_handler();

}  // namespace mrf::python
