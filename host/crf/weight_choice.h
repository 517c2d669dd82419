// Which weights a field has.
#pragma once

#include "host/crf/census.h"
#include "host/crf/field.h"
#include "mrf/plugin/context.hpp"

namespace mrf::runtime::crf {

// They are zero, or at the warm start. Attributes are numbered from the most frequent down, so that the weights in most
// use share the cache.
Field choose_weights(plugin::Context context, const Census& census, const mrf_crf_options& options,
                     uint64_t memory_limit);

}  // namespace mrf::runtime::crf
