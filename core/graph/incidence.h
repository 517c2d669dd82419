// The factors of each variable.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::core {

class Incidence {
 public:
  explicit Incidence(const Graph& graph)
      : starts_(size_t{graph.variable_count} + 2), factors_(graph.scope_starts[graph.factor_count]) {
    for (size_t i = 0; i < factors_.size(); ++i) ++starts_[size_t{graph.scopes[i]} + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      for (const uint32_t variable : graph.scope(factor)) factors_[starts_[variable + 1]++] = factor;
    }
  }

  std::span<const uint32_t> factors_of(uint32_t variable) const {
    return {factors_.data() + starts_[variable], factors_.data() + starts_[variable + 1]};
  }

 private:
  std::vector<size_t> starts_;
  std::vector<uint32_t> factors_;
};

}  // namespace mrf::core
