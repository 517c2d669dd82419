// Reads the text of a plugin's option. The loader and `mrf plugin check` share it, so they accept the same values.
#pragma once

#include <string>
#include <vector>

#include "mrf/plugin.h"

namespace mrf::options {

// The values that a flag or a choice takes, in the order of their numbers. Other options have none.
std::vector<std::string> choices_of(const mrf_option& option);

// The `number` of an mrf_value with this text. Throws MRF_INVALID, with what the option takes, for any other text.
double parse(const mrf_option& option, const std::string& text);

}  // namespace mrf::options
