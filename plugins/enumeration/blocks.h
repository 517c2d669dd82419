// Arithmetic on blocks of values.
#pragma once

#include <span>

namespace mrf::enumeration {

// products[i] = values[i] others[i]. `products` may be `values`. Returns their sum.
double multiply(std::span<const double> values, const double* others, double* products);

// sums[i] = factor values[i], plus what it held if `adds`.
void accumulate(std::span<const double> values, double factor, bool adds, double* sums);

}  // namespace mrf::enumeration
