// Compares a reply with brute force. Each function throws a Violation that says what is wrong.
#pragma once

#include "host/conformance/cases.h"
#include "host/conformance/question.h"
#include "host/conformance/violation.h"

namespace mrf::conformance {

// All that was asked is there, written whole, finite and in range, whatever its values.
void require_well_formed(const Case& model, const Question& question, const Reply& reply);

// Every number is within the tolerance. Best assignments may differ where they tie, and samples need only be possible.
void require_within(const Case& model, const Question& question, const Reply& reply, double tolerance);

// The reply is as good as it says that it is:
//   exact         right up to rounding
//   converged     within six of its standard errors and 0.01; or, without any, within 0.05 and thrice the estimate's
//   unconverged   only consistent with the evidence, and with its own bounds
// Samples must also come as often as they should.
void require_as_stated(const Case& model, const Question& question, const Reply& reply, const mrf_estimate& estimate);

// To the last bit.
bool same_numbers(const Reply& first, const Reply& second);

}  // namespace mrf::conformance
