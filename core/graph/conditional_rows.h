// The rows of a conditional table: a distribution of the child for each combination of the parents' states.
#pragma once

#include <cmath>

#include "core/graph/strides.h"

namespace mrf::core {

// The child may be anywhere in the scope. Rows are numbered with the last parent running fastest.
class ConditionalRows {
 public:
  // A row may be this far from summing to 1, as 0.33 three times is.
  static constexpr double kRounding = 0.0101;

  ConditionalRows(const Graph& graph, Scope scope, uint32_t child)
      : states_(graph.cardinalities[child]),
        count_(graph.table_size(scope) / states_),
        stride_(line_through(graph, scope, child, [](uint32_t /*parent*/) { return 0; }).stride) {}

  size_t count() const { return count_; }
  size_t states() const { return states_; }
  size_t entry(size_t row, size_t state) const { return (row / stride_ * states_ + state) * stride_ + row % stride_; }

  // The sum that is furthest from 1.
  double worst_sum(std::span<const double> log_table) const {
    double worst = 1;
    for (size_t row = 0; row < count_; ++row) {
      double sum = 0;
      for (size_t state = 0; state < states_; ++state) sum += std::exp(log_table[entry(row, state)]);
      if (std::abs(sum - 1) > std::abs(worst - 1)) worst = sum;
    }
    return worst;
  }

 private:
  size_t states_;
  size_t count_;
  size_t stride_;
};

}  // namespace mrf::core
