// The distribution of each variable given all the others, which needs no Z.
#pragma once

#include <span>
#include <vector>

#include "core/graph/network.h"

namespace mrf::core {

// P(x_v = s | the rest) is in proportion to the product of the factors that hold v, at the row with x_v set to s.
class Conditionals {
 public:
  // For one caller at a time.
  struct Scratch {
    std::vector<size_t> entries;  // By factor.
    std::vector<double> logits;
  };

  explicit Conditionals(const Graph& graph);

  // The row's pseudo-log-likelihood: the sum of log P(x_v | the rest) over the variables that are observed, with all
  // their neighbours. Unless `gradient` is null, adds `scale` times the sum's slopes by entry to it.
  double log_probability(const double* log_tables, const int32_t* row, Scratch& scratch, double scale = 0,
                         double* gradient = nullptr) const;

 private:
  Graph graph_;
  Incidence incidence_;
  std::vector<uint32_t> strides_;  // Of each variable in turn, in the table of each of its factors.
};

}  // namespace mrf::core
