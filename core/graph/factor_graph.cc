#include "core/graph/factor_graph.h"

#include <algorithm>

#include "core/pages.h"

namespace mrf::core {
namespace {

template <class T, class Make>
std::vector<T> tabulate(size_t count, const Make& make) {
  std::vector<T> values = vector_on_pages<T>(count);
  for (size_t index = 0; index < count; ++index) values[index] = static_cast<T>(make(index));
  return values;
}

}  // namespace

FactorGraph FactorGraph::pairwise(uint32_t variable_count, uint32_t cardinality, Scope edges, bool shares_table,
                                  std::span<const double> edge_weights) {
  const size_t unaries = variable_count;
  const size_t factors = unaries + edges.size() / 2;
  const size_t tables = shares_table ? std::min(factors, unaries + 1) : factors;
  const auto pairs_before = [&](size_t index) { return index - std::min(index, unaries); };
  FactorGraph graph;
  graph.cardinalities_ = vector_on_pages(unaries, cardinality);
  graph.state_starts_ = tabulate<uint64_t>(unaries + 1, [&](size_t variable) { return variable * cardinality; });
  graph.scope_starts_ = tabulate<uint64_t>(factors + 1, [&](size_t factor) { return factor + pairs_before(factor); });
  graph.scopes_ =
      tabulate<uint32_t>(unaries + edges.size(), [&](size_t at) { return at < unaries ? at : edges[at - unaries]; });
  graph.factor_tables_ = tabulate<uint32_t>(factors, [&](size_t factor) { return std::min(factor, tables - 1); });
  graph.table_starts_ = tabulate<uint64_t>(
      tables + 1, [&](size_t table) { return (table + pairs_before(table) * (cardinality - 1)) * cardinality; });
  if (edge_weights.empty()) return graph;
  graph.factor_weights_ =
      tabulate<double>(factors, [&](size_t factor) { return factor < unaries ? 1 : edge_weights[factor - unaries]; });
  return graph;
}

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
  if (!factor_weights_.empty()) factor_weights_.push_back(1);
  return factor_tables_.size() - 1;
}

void FactorGraph::set_weight(uint32_t factor, double weight) {
  if (factor_weights_.empty() && weight == 1) return;
  factor_weights_.resize(factor_tables_.size(), 1);
  factor_weights_[factor] = weight;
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
      .factor_weights = factor_weights_.empty() ? nullptr : factor_weights_.data(),
  };
  return Graph(&graph);
}

}  // namespace mrf::core
