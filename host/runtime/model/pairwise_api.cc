// The C API for models in bulk.
#include <array>
#include <numeric>

#include "host/runtime/arguments.h"
#include "host/runtime/model/model.h"

namespace mrf::runtime {
namespace {

void check_strengths(std::span<const double> values, const char* what) {
  const auto bad = std::ranges::find_if(values, [](double x) { return !(std::abs(x) <= double{MRF_MAX_LOG_VALUE}); });
  if (bad != values.end()) fail(MRF_INVALID, "a {} is {}; it must be within ±1e9", what, *bad);
}

// Each pair of spins gets one table. A spin's product with itself is 1, so that coupling is a constant.
Model ising(std::span<const double> fields, Scope pairs, std::span<const double> couplings) {
  check_strengths(fields, "field");
  check_strengths(couplings, "coupling");
  std::vector<double> log_unary;
  for (const double field : fields) log_unary.insert(log_unary.end(), {-field, field});
  std::vector<std::pair<std::pair<uint32_t, uint32_t>, double>> terms;
  for (size_t k = 0; k < couplings.size(); ++k) {
    const auto [first, second] = std::minmax(pairs[2 * k], pairs[2 * k + 1]);
    if (second >= fields.size()) {
      fail(MRF_INVALID, "a coupling has the spin {}; there are {}, numbered from 0", second, fields.size());
    }
    if (first != second) terms.push_back({{first, second}, couplings[k]});
    for (size_t state = 0; first == second && state < 2; ++state) log_unary[2 * size_t{first} + state] += couplings[k];
  }
  std::ranges::stable_sort(terms, {}, [](const auto& term) { return term.first; });

  std::vector<uint32_t> edges;
  std::vector<double> log_pair;
  for (auto term = terms.begin(); term != terms.end();) {
    const auto spins = term->first;
    double sum = 0;
    for (; term != terms.end() && term->first == spins; ++term) sum += term->second;
    if (sum == 0) continue;
    edges.insert(edges.end(), {spins.first, spins.second});
    log_pair.insert(log_pair.end(), {sum, -sum, -sum, sum});
  }
  constexpr std::array kSpins = {"-1", "1"};
  return Model::pairwise({.size = sizeof(mrf_pairwise),
                          .variable_count = static_cast<uint32_t>(fields.size()),
                          .cardinality = 2,
                          .states = kSpins.data(),
                          .log_unary = log_unary.data(),
                          .edge_count = edges.size() / 2,
                          .edges = edges.data(),
                          .log_pair = log_pair.data(),
                          .pair_by_edge = 1});
}

// An axis of one cell has no edges, and is left out.
class Grid {
 public:
  explicit Grid(Scope shape) {
    const double cells = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
    check_limit(cells, MRF_MAX_VARIABLES, "cells");
    if (cells > 0) std::ranges::copy_if(shape, std::back_inserter(shape_), [](uint32_t length) { return length > 1; });
  }

  double edge_count(bool diagonal) const {
    double cells = 1;
    double straight = 0;
    double near = 1;  // The ordered pairs of cells that touch or are the same.
    for (const double length : shape_) {
      straight = straight * length + cells * (length - 1);
      cells *= length;
      near *= 3 * length - 2;
    }
    return diagonal ? (near - cells) / 2 : straight;
  }

  void write_edges(bool diagonal, uint32_t* edges) const {
    std::vector<int> step(shape_.size());
    for (int& along : step) {
      along = 1;
      write_steps(step, 0, 0, 0, edges);
      along = 0;
    }
    // Counting up from zero in the digits -1, 0 and 1 gives each step, and never its opposite.
    for (size_t axis = step.size(); diagonal && axis > 0;) {
      if (++step[axis - 1] > 1) {
        step[--axis] = -1;
        continue;
      }
      axis = step.size();
      if (std::ranges::count(step, 0) + 1 < std::ssize(step)) write_steps(step, 0, 0, 0, edges);
    }
  }

 private:
  // `from` and `to` stand for the positions on the earlier axes.
  void write_steps(const std::vector<int>& step, size_t axis, uint32_t from, uint32_t to, uint32_t*& edges) const {
    const uint32_t length = shape_[axis];
    const uint32_t first = step[axis] < 0 ? 1 : 0;
    const uint32_t end = length - (step[axis] > 0 ? 1 : 0);
    from = from * length;
    to = to * length + step[axis];
    for (uint32_t at = first; at < end && axis + 1 < shape_.size(); ++at) {
      write_steps(step, axis + 1, from + at, to + at, edges);
    }
    for (uint32_t at = first; at < end && axis + 1 == shape_.size(); ++at) {
      *edges++ = from + at;
      *edges++ = to + at;
    }
  }

  std::vector<uint32_t> shape_;
};

}  // namespace

MRF_API mrf_status mrf_model_new_pairwise(const mrf_pairwise* pairwise, mrf_model** model) {
  return make(model, "model",
              [&] { return Model::pairwise(c_options(&required(pairwise, "pairwise"), "mrf_pairwise")); });
}

MRF_API mrf_status mrf_model_new_ising(const double* fields, uint32_t spin_count, const uint32_t* pairs,
                                       const double* couplings, uint64_t coupling_count, mrf_model** model) {
  return make(model, "model", [&] {
    return ising(c_array(fields, spin_count, "fields"), c_array(pairs, 2 * coupling_count, "pairs"),
                 c_array(couplings, coupling_count, "couplings"));
  });
}

MRF_API mrf_status mrf_grid_edges(const uint32_t* shape, uint32_t axis_count, int32_t diagonal, uint32_t* edges,
                                  uint64_t* edge_count) {
  return guard([&] {
    const Grid grid(c_array(shape, axis_count, "shape"));
    const double count = grid.edge_count(diagonal != 0);
    check_limit(count, MRF_MAX_FACTORS, "edges");
    required(edge_count, "edge_count") = static_cast<uint64_t>(count);
    if (edges != nullptr) grid.write_edges(diagonal != 0, edges);
  });
}

}  // namespace mrf::runtime
