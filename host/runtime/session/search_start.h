// Where `auto` begins a search for marginal MAP: at the best full assignment, from whichever backend is best at that.
#pragma once

#include <vector>

#include "host/runtime/session/backend.h"

namespace mrf::runtime {

// It takes about a third of the time. Empty if the query needs no start, or none was found.
std::vector<int32_t> search_start(Programs& programs, const core::Signature& signature, const mrf_query& query,
                                  Context context);

}  // namespace mrf::runtime
