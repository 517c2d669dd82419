// Models in bulk, from arrays. pairwise.h has the details of each call.
#pragma once

#include <span>
#include <vector>

#include "mrf/model.hpp"
#include "mrf/pairwise.h"

namespace mrf {

// Each edge is two numbers. `log_pair` has one table, or one for each edge.
inline Model pairwise(uint32_t cardinality, std::span<const double> log_unary, std::span<const uint32_t> edges,
                      std::span<const double> log_pair, std::span<const double> weights = {}) {
  const size_t edge_count = edges.size() / 2;
  const size_t entries = size_t{cardinality} * cardinality;
  const bool by_edge = log_pair.size() != entries;
  if (cardinality == 0 || log_unary.size() % cardinality != 0 || log_unary.size() / cardinality > UINT32_MAX ||
      edges.size() % 2 != 0 || (by_edge && log_pair.size() != edge_count * entries) ||
      (!weights.empty() && weights.size() != edge_count)) {
    throw Error(MRF_INVALID, "the lengths of log_unary, edges, log_pair and weights do not fit one another");
  }
  auto arrays = sized<mrf_pairwise>();
  arrays.variable_count = static_cast<uint32_t>(log_unary.size() / cardinality);
  arrays.cardinality = cardinality;
  arrays.log_unary = log_unary.data();
  arrays.edge_count = edge_count;
  arrays.edges = edges.data();
  arrays.log_pair = log_pair.data();
  arrays.pair_by_edge = by_edge ? 1 : 0;
  arrays.weights = weights.empty() ? nullptr : weights.data();
  return Model::adopt(made<mrf_model*>(mrf_model_new_pairwise, &arrays));
}

inline Model ising(std::span<const double> fields, std::span<const uint32_t> pairs, std::span<const double> couplings) {
  if (pairs.size() != 2 * couplings.size() || fields.size() > UINT32_MAX) {
    throw Error(MRF_INVALID, "the lengths of fields, pairs and couplings do not fit one another");
  }
  return Model::adopt(made<mrf_model*>(mrf_model_new_ising, fields.data(), static_cast<uint32_t>(fields.size()),
                                       pairs.data(), couplings.data(), couplings.size()));
}

inline std::vector<uint32_t> grid_edges(const std::vector<uint32_t>& shape, bool diagonal = false) {
  const auto axis_count = static_cast<uint32_t>(shape.size());
  uint64_t count = 0;
  check(mrf_grid_edges(shape.data(), axis_count, diagonal ? 1 : 0, nullptr, &count));
  std::vector<uint32_t> edges(2 * count);
  check(mrf_grid_edges(shape.data(), axis_count, diagonal ? 1 : 0, edges.data(), &count));
  return edges;
}

}  // namespace mrf
