// Data and censuses as bytes, on their way to another process of the same release.
#pragma once

#include "host/crf/census.h"

namespace mrf::runtime::crf {

std::string to_transit(const Data& data);
std::string to_transit(const Census& census);

// Each throws for bytes that are damaged, or from another release.
void from_transit(std::string_view bytes, Data& data);
void from_transit(std::string_view bytes, Census& census);

}  // namespace mrf::runtime::crf
