// The tables of a pairwise model's edges, in the encoding that makes a message cheapest.
//
// In a Potts or a truncated table an entry depends only on the difference d of its labels, and is a constant c once
// that is past some reach r. Its message then takes (2 r + 1) K products, and not K^2:
//
//   m(j) = c Σ_i h(i) + Σ_{|d| <= r} (t(d) - c) h(j + d)
#pragma once

#include <cstdint>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::belief_propagation {

class EdgeTables {
 public:
  // Beyond this sum of the ranges of one variable's edges, a product of its messages could underflow.
  static constexpr double kMostPull = 300;

  // The greatest such sum. It is infinite if an edge has a zero.
  static double pull(const Graph& graph, const double* log_tables);

  explicit EdgeTables(const Graph& graph) : graph_(graph), encodings_(graph.table_count) {}

  void assign(const double* log_tables);

  // What `send` needs.
  size_t scratch_size() const { return scratch_size_; }
  double products() const { return products_; }  // For one message along each edge.

  // message[j] = Σ_i cavity[i] table(i, j), from the edge's first variable or its second. The table is divided by its
  // greatest entry, whose log is returned. The cavity has room for as many zeros again on each side, and has them.
  double send(uint32_t factor, bool from_first, const double* cavity, double* message, double* scratch) const;

 private:
  static constexpr uint32_t kDense = UINT32_MAX;

  // A band is c, and then t(-r) up to t(r), where d is the row less the column.
  struct Encoding {
    size_t start = 0;
    uint32_t size = 0;  // 0 until it is known.
    uint32_t reach = kDense;
    double least = 0;
    double greatest = 0;
  };

  void add_form(uint32_t factor, std::span<const double> table, bool may_be_band);

  Graph graph_;
  std::vector<Encoding> encodings_;  // By table.
  std::vector<double> logs_;
  std::vector<double> values_;  // For a weight of 1.
  size_t scratch_size_ = 0;
  double products_ = 0;
};

}  // namespace mrf::belief_propagation
