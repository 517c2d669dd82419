// A model's tables at any temperature: the measure raised to a power, beta, from 0 (flat) to 1 (the model) and beyond.
#pragma once

#include <cstdint>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::gibbs {

// No power of a zero lets a chain through, so away from beta = 1 each zero is softened to a finite penalty.
class ShiftedTables {
 public:
  // The log-values are measured in `unit`.
  void assign(const Graph& graph, const double* log_tables, double unit = 1);

  // By entry, with the greatest of each table at 0. They differ only at the zeros.
  const double* hard() const { return hard_.data(); }
  const double* soft() const { return has_zeros_ ? soft_.data() : hard_.data(); }

  bool has_zeros() const { return has_zeros_; }
  double offset() const { return offset_; }              // What the shifting took from every log measure.
  double widest_range() const { return widest_range_; }  // Of the soft tables.

 private:
  std::vector<double> hard_;
  std::vector<double> soft_;
  std::vector<double> peaks_;
  bool has_zeros_ = false;
  double offset_ = 0;
  double widest_range_ = 0;
};

// Shifted tables, hard or soft, at one temperature.
struct TemperedTables {
  void assign(const Graph& graph, const double* tables, double power);

  const double* logs = nullptr;
  double beta = 1;
  std::vector<double> values;  // exp(beta * logs)
};

}  // namespace mrf::gibbs
