// Holds a reply to what it claims. An empty reply claims that the evidence is impossible. Each throws a Violation.
#pragma once

#include <optional>

#include "tests/properties/trial.h"

namespace mrf::test {

using MaybeReply = std::optional<conformance::Reply>;

void require_as_brute_force(const Trial& trial, const MaybeReply& reply);

// For a model beyond brute force, given an exact reply to the same question that also has log Z.
void require_as_reference(const Trial& trial, const MaybeReply& reply, const MaybeReply& reference);

}  // namespace mrf::test
