// Owns the arrays of an mrf_graph.
#pragma once

#include <cstdint>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::core {

// It trusts its caller: the host has checked what users bring.
class FactorGraph {
 public:
  // A factor on each variable, and then one on each of the pairs that `edges` lists end to end. With `shares_table`
  // those have one table between them. `edge_weights` has one for each, or is empty.
  static FactorGraph pairwise(uint32_t variable_count, uint32_t cardinality, Scope edges, bool shares_table,
                              std::span<const double> edge_weights);

  // Each returns the number of what it added.
  uint32_t add_variable(uint32_t cardinality);
  uint32_t add_factor(Scope scope);                  // With a table of its own.
  uint32_t add_factor(Scope scope, uint32_t table);  // Sharing a table of the same shape.

  void set_weight(uint32_t factor, double weight);

  // Valid until the next change; a move keeps it valid.
  Graph view() const;

 private:
  std::vector<uint32_t> cardinalities_;
  std::vector<uint64_t> state_starts_ = {0};
  std::vector<uint64_t> scope_starts_ = {0};
  std::vector<uint32_t> scopes_;
  std::vector<uint32_t> factor_tables_;
  std::vector<uint64_t> table_starts_ = {0};
  std::vector<double> factor_weights_;  // Empty while all are 1.
};

}  // namespace mrf::core
