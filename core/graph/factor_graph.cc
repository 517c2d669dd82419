#include "core/graph/factor_graph.h"

namespace mrf::core {

uint32_t FactorGraph::add_variable(uint32_t cardinality) {
  cardinalities_.push_back(cardinality);
  state_starts_.push_back(state_starts_.back() + cardinality);
  return cardinalities_.size() - 1;
}

uint32_t FactorGraph::add_factor(Scope scope) {
  table_starts_.push_back(table_starts_.back() + view().table_size(scope));
  return add_factor(scope, table_starts_.size() - 2);
}

uint32_t FactorGraph::add_factor(Scope scope, uint32_t table) {
  scopes_.insert(scopes_.end(), scope.begin(), scope.end());
  scope_starts_.push_back(scopes_.size());
  factor_tables_.push_back(table);
  return factor_tables_.size() - 1;
}

Graph FactorGraph::view() const {
  const mrf_graph graph = {
      .size = sizeof(mrf_graph),
      .variable_count = static_cast<uint32_t>(cardinalities_.size()),
      .factor_count = static_cast<uint32_t>(factor_tables_.size()),
      .table_count = static_cast<uint32_t>(table_starts_.size() - 1),
      .cardinalities = cardinalities_.data(),
      .state_starts = state_starts_.data(),
      .scope_starts = scope_starts_.data(),
      .scopes = scopes_.data(),
      .factor_tables = factor_tables_.data(),
      .table_starts = table_starts_.data(),
  };
  return Graph(&graph);
}

}  // namespace mrf::core
