// A graph without its factor weights, for those who take none: each factor that had one gets a table of its own.
#pragma once

#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::core {

// Plain tables of so many entries in all are cheap to write out.
inline constexpr double kFewPlainEntries = 1 << 22;

// It points into the weighted graph. If that has no weights, the two are alike.
class UnweightedGraph {
 public:
  explicit UnweightedGraph(const Graph& weighted);
  UnweightedGraph(const UnweightedGraph&) = delete;

  // What graph().entry_total() would be.
  static double entry_total_for(const Graph& weighted);

  const Graph& graph() const { return graph_; }
  double bytes() const { return 4.0 * graph_.factor_count + 12.0 * graph_.table_count; }

  // A table of graph() is a multiple of one of the weighted graph's.
  uint32_t source(uint32_t table) const { return weighted_.factor_tables[first_factors_[table]]; }
  double weight(uint32_t table) const { return weighted_.factor_weight(first_factors_[table]); }

  // From log-tables, or a direction, by the weighted graph's entries to those by ours.
  std::vector<double> expand(const double* by_entry) const;

  // The transpose of that, which takes a gradient back.
  void fold(const double* ours, double* by_entry) const;

 private:
  Graph weighted_;
  std::vector<uint32_t> factor_tables_;
  std::vector<uint64_t> table_starts_ = {0};
  std::vector<uint32_t> first_factors_;  // By table.
  Graph graph_;
};

}  // namespace mrf::core
