// The distribution of each variable given all the others, which needs no Z.
#pragma once

#include <functional>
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

  // One variable's distribution, given the rest of a row.
  struct Distribution {
    size_t seen;  // The state in the row.
    std::span<double> probabilities;
    std::span<const uint32_t> factors;
    const uint32_t* strides;  // For each of those.
    const size_t* entries;    // By factor, at the row.

    // Calls visit(state, entry) for each entry that is a part of a state's logit.
    template <class Visit>
    void for_each_entry(const Visit& visit) const {
      for (size_t i = 0; i < factors.size(); ++i) {
        const size_t stride = strides[i];
        const size_t first = entries[factors[i]] - seen * stride;
        for (size_t state = 0; state < probabilities.size(); ++state) visit(state, first + state * stride);
      }
    }
  };

  explicit Conditionals(const Graph& graph);

  // The row's pseudo-log-likelihood: the sum of log P(x_v | the rest) over the variables that are observed, with all
  // their neighbours. It shows each of those distributions to `visit`, which may change the probabilities.
  double log_probability(const double* log_tables, const int32_t* row, Scratch& scratch,
                         const std::function<void(const Distribution&)>& visit = nullptr) const;

 private:
  Graph graph_;
  Incidence incidence_;
  std::vector<uint32_t> strides_;  // Of each variable in turn, in the table of each of its factors.
};

}  // namespace mrf::core
