// Loops over floats that do their arithmetic in doubles. What only proposes a direction is kept in half the memory.
#pragma once

#include <span>

namespace mrf::core {

double dot_floats(std::span<const double> vector, const float* other);

// vector += factor * addend
void add_floats(std::span<double> vector, double factor, const float* addend);

}  // namespace mrf::core
