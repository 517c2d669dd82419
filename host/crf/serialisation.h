// Data and censuses as bytes, on their way to another process of the same release.
#pragma once

#include "host/crf/census.h"

namespace mrf::runtime::crf {

std::string serialise(const Data& data);
std::string serialise(const Census& census);

// Each throws for bytes that are damaged, or from another release.
void deserialise(std::string_view bytes, Data& data);
void deserialise(std::string_view bytes, Census& census);

}  // namespace mrf::runtime::crf
