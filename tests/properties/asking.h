// Puts a trial's question to a session, through the public API.
#pragma once

#include <optional>
#include <span>

#include "mrf/session.hpp"
#include "tests/properties/trial.h"

namespace mrf::test {

// The model may be a rewritten one, so all goes by name.
mrf_estimate estimate(const Session& session, const Trial& trial);

// In the trial's own order and scale; nothing if the evidence is found impossible. Counts are left in the model's
// order.
std::optional<conformance::Reply> ask(const Session& session, const Trial& trial, double log_scale = 0,
                                      std::span<const double> log_tables = {});

}  // namespace mrf::test
