// The rule for `run_batch`.
#pragma once

#include "host/conformance/cases.h"
#include "host/conformance/question.h"
#include "mrf/plugin.h"

namespace mrf::conformance {

// Throws a Violation unless each row that `run_batch` answers gets what `run` gives it, whatever rows are beside it.
// Returns whether it answered any.
bool batches_agree_with_runs(const mrf_plugin& plugin, const Case& model, Question question);

}  // namespace mrf::conformance
