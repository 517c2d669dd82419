#include "core/graph/unweighted_graph.h"

#include <algorithm>

#include "core/pages.h"

namespace mrf::core {
namespace {

uint64_t entries_of(const Graph& graph, uint32_t table) {
  return graph.table_starts[table + 1] - graph.table_starts[table];
}

}  // namespace

UnweightedGraph::UnweightedGraph(const Graph& weighted) : weighted_(weighted), graph_(weighted) {
  constexpr uint32_t kUnseen = UINT32_MAX;
  std::vector<uint32_t> copies = vector_on_pages(weighted.table_count, kUnseen);  // For the factors of weight 1.
  reserve_pages(factor_tables_, weighted.factor_count);
  reserve_pages(first_factors_, weighted.factor_count);
  reserve_pages(table_starts_, weighted.factor_count + size_t{1});
  for (uint32_t factor = 0; factor < weighted.factor_count; ++factor) {
    uint32_t own = kUnseen;
    uint32_t& table = weighted.factor_weight(factor) == 1 ? copies[weighted.factor_tables[factor]] : own;
    if (table == kUnseen) {
      table = first_factors_.size();
      first_factors_.push_back(factor);
      table_starts_.push_back(table_starts_.back() + entries_of(weighted, weighted.factor_tables[factor]));
    }
    factor_tables_.push_back(table);
  }
  graph_.table_count = first_factors_.size();
  graph_.factor_tables = factor_tables_.data();
  graph_.table_starts = table_starts_.data();
  graph_.factor_weights = nullptr;
}

double UnweightedGraph::entry_total_for(const Graph& weighted) {
  std::vector<bool> is_copied(weighted.table_count);
  uint64_t total = 0;
  for (uint32_t factor = 0; factor < weighted.factor_count; ++factor) {
    const uint32_t table = weighted.factor_tables[factor];
    if (weighted.factor_weight(factor) == 1) {
      if (is_copied[table]) continue;
      is_copied[table] = true;
    }
    total += entries_of(weighted, table);
  }
  return static_cast<double>(total);
}

std::vector<double> UnweightedGraph::expand(const double* by_entry) const {
  std::vector<double> ours;
  reserve_pages(ours, graph_.entry_total());
  for (const uint32_t factor : first_factors_) {
    for (const double value : weighted_.table_of(factor, by_entry)) {
      ours.push_back(weighted_log(weighted_.factor_weight(factor), value));
    }
  }
  return ours;
}

void UnweightedGraph::fold(const double* ours, double* by_entry) const {
  std::fill_n(by_entry, weighted_.entry_total(), 0.0);
  for (const uint32_t factor : first_factors_) {
    for (double& sum : weighted_.table_of(factor, by_entry)) sum += weighted_.factor_weight(factor) * *ours++;
  }
}

}  // namespace mrf::core
