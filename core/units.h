// Amounts as a person would say them.
#pragma once

#include <string>

namespace mrf::core {

std::string say_bytes(double bytes);      // "38 GiB"
std::string say_seconds(double seconds);  // "12 ms", "3.5 h"

// Rounded up, so that it will do as a limit.
std::string say_bytes_needed(double bytes);

// In seconds, as a user gives it.
std::string say_time_limit(double seconds);

}  // namespace mrf::core
