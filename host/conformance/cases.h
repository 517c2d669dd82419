// Small models, known and generated.
#pragma once

#include <cstdint>
#include <vector>

#include "core/graph/factor_graph.h"

namespace mrf::conformance {

struct Case {
  core::FactorGraph structure;
  std::vector<double> log_tables;
  std::vector<int32_t> evidence;  // For each variable.

  explicit Case(const std::vector<uint32_t>& cardinalities);
  void add_factor(const std::vector<uint32_t>& scope, const std::vector<double>& values);
  Graph graph() const { return structure.view(); }
};

// A, B, C and D in a cycle. Z is 24,202,420.
Case students();

enum class Shape {
  kAny,
  kPaths,       // Every factor is on one variable, or on two with consecutive numbers.
  kBinaryPairs  // Every variable has two states, and every factor one or two variables.
};

struct CaseOptions {
  double spread = 1.5;  // The standard deviation of a log entry.
  double zeros = 0;     // The share of entries that are zero.
  Shape shape = Shape::kAny;
};

// Has unsorted, repeated and empty scopes, shared tables, one-state variables, and evidence that is possible.
Case random_case(uint64_t seed, CaseOptions options = {}, uint32_t most_variables = 8);

// A factor for each cell, and for each pair of cells side by side.
Case grid_case(uint64_t seed, uint32_t rows, uint32_t columns, uint32_t states, double spread);

}  // namespace mrf::conformance
