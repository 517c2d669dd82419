// How strongly each pair of variables interacts, in a measure that depends only on the distribution.
//
// A log-table over (a, b) can pass any function of a alone, or of b alone, to another table. Taking the means of its
// rows and of its columns away leaves what it cannot pass on. So a pair's tables are summed and doubly centred. A wider
// table gives each of its pairs the mean over the other variables, as in an analysis of variance.
#pragma once

#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::core {

struct Coupling {
  uint32_t first;  // The lower.
  uint32_t second;
  double value;   // The Frobenius norm of that table; or with a sign, the log odds ratio.
  bool has_sign;  // Both are binary.
};

// One for each pair that shares a factor, in order. A state that a table forbids outright is left out. Any other zero
// is the limit of small values, and so can make a coupling infinite.
std::vector<Coupling> couplings(const Graph& graph, const double* log_tables);

// Takes from each absolute value the product of its row's mean and its column's, over the mean of all (Dunn, Wahl and
// Gloor, 2008). The diagonal is no part of those, and stays zero.
void correct_by_average_product(size_t count, double* matrix);

}  // namespace mrf::core
