// Owns the arrays of an mrf_graph.
#pragma once

#include <cstdint>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::core {

// It trusts its caller: the host has checked what users bring.
class FactorGraph {
 public:
  // Each returns the number of what it added.
  uint32_t add_variable(uint32_t cardinality);
  uint32_t add_factor(Scope scope);                  // With a table of its own.
  uint32_t add_factor(Scope scope, uint32_t table);  // Sharing a table of the same shape.

  // Valid until the next change; a move keeps it valid.
  Graph view() const;

 private:
  std::vector<uint32_t> cardinalities_;
  std::vector<uint64_t> state_starts_ = {0};
  std::vector<uint64_t> scope_starts_ = {0};
  std::vector<uint32_t> scopes_;
  std::vector<uint32_t> factor_tables_;
  std::vector<uint64_t> table_starts_ = {0};
};

}  // namespace mrf::core
