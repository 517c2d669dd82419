// The states that are left once promised evidence, and zeros that stay, have ruled the others out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::core {

inline uint32_t most_states(const Graph& graph) {
  const std::span cardinalities(graph.cardinalities, graph.variable_count);
  return cardinalities.empty() ? 1 : *std::max_element(cardinalities.begin(), cardinalities.end());
}

class Domains {
 public:
  // `evidence` is as in an mrf_problem. With `log_tables`, a state goes if some factor is zero wherever that state and
  // live states of the other variables meet, until no more go (arc consistency). Either may be null.
  Domains(const Graph& graph, const int32_t* evidence, const double* log_tables);

  // Whether the measure is known to be zero everywhere. The domains then mean nothing, but none is empty.
  bool impossible() const { return impossible_; }

  // Sorted.
  std::span<const uint32_t> states(uint32_t variable) const {
    return {states_.data() + starts_[variable], counts_[variable]};
  }

  // Leaves the variable state 0 alone, for a caller who adds the offset of its real state later.
  void pin(uint32_t variable) {
    starts_[variable] = 0;
    counts_[variable] = 1;
  }

  // The entries of a table over `scope` in which every state is live, in order.
  void list_live_entries(const Graph& graph, Scope scope, std::vector<size_t>& entries) const;

  size_t bytes() const { return 12 * starts_.size() + 4 * states_.capacity(); }

 private:
  void prune(const Graph& graph, const double* log_tables);
  bool keep_only(uint32_t variable, const std::vector<bool>& supported);

  std::vector<size_t> starts_;
  std::vector<uint32_t> counts_;
  // It begins with 0, 1, 2 and so on, which all variables share until zeros take a state of theirs.
  std::vector<uint32_t> states_;
  size_t shared_count_;
  bool impossible_ = false;
};

}  // namespace mrf::core
