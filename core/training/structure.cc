#include "core/training/structure.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "mrf/plugin/error.hpp"

namespace mrf::core {
namespace {

std::vector<Edge> all_pairs(size_t count) {
  if (count > 1 && count * (count - 1) / 2 > kMostPairs) {
    throw Error(MRF_TOO_LARGE, std::to_string(count) + " variables make too many pairs; use a chain or a model file");
  }
  std::vector<Edge> edges;
  for (uint32_t first = 0; first < count; ++first) {
    for (uint32_t second = first + 1; second < count; ++second) edges.emplace_back(first, second);
  }
  return edges;
}

// The sum of n log(n N / (n_first n_second)) over a table of counts: N times the mutual information, which is what
// the edge adds to the log-likelihood.
double information(std::span<const double> counts, size_t width) {
  std::vector<double> first(counts.size() / width);
  std::vector<double> second(width);
  double total = 0;
  for (size_t cell = 0; cell < counts.size(); ++cell) {
    first[cell / width] += counts[cell];
    second[cell % width] += counts[cell];
    total += counts[cell];
  }
  double sum = 0;
  for (size_t cell = 0; cell < counts.size(); ++cell) {
    if (counts[cell] > 0)
      sum += counts[cell] * std::log(counts[cell] / first[cell / width] * (total / second[cell % width]));
  }
  return sum;
}

// Each pair is judged on the rows that have both cells.
std::vector<Edge> chow_liu_tree(Context context, std::span<const uint32_t> cardinalities, std::span<const int32_t> rows,
                                std::span<const double> row_weights) {
  const size_t count = cardinalities.size();
  const std::vector<Edge> pairs = all_pairs(count);
  if (pairs.empty()) return {};
  const size_t row_count = rows.size() / count;
  std::vector<int32_t> columns(rows.size());
  for (size_t row = 0; row < row_count; ++row) {
    for (size_t variable = 0; variable < count; ++variable)
      columns[variable * row_count + row] = rows[row * count + variable];
  }

  constexpr size_t kCellsPerStep = size_t{1} << 17;
  std::vector<double> gains(pairs.size());
  parallel_ranges(context, pairs.size(), divide_up(kCellsPerStep, row_count + 1),
                  [&](size_t begin, size_t end, uint32_t) {
                    context.throw_if_stopped();
                    std::vector<double> counts;
                    for (size_t pair = begin; pair < end; ++pair) {
                      const auto [first, second] = pairs[pair];
                      const size_t width = cardinalities[second];
                      counts.assign(cardinalities[first] * width, 0.0);
                      for (size_t row = 0; row < row_count; ++row) {
                        const int32_t a = columns[first * row_count + row];
                        const int32_t b = columns[second * row_count + row];
                        if (a >= 0 && b >= 0) counts[a * width + b] += row_weights.empty() ? 1 : row_weights[row];
                      }
                      gains[pair] = information(counts, width);
                    }
                  });

  std::vector<Edge> tree;
  for (const size_t position : maximum_spanning_forest(count, pairs, gains)) tree.push_back(pairs[position]);
  std::sort(tree.begin(), tree.end());
  return tree;
}

}  // namespace

bool is_structure_name(std::string_view name) {
  return name == "independent" || name == "chain" || name == "tree" || name == "pairs";
}

std::vector<Edge> structure_edges(Context context, std::string_view name, std::span<const uint32_t> cardinalities,
                                  std::span<const int32_t> rows, std::span<const double> row_weights) {
  if (!is_structure_name(name)) {
    throw Error(MRF_INVALID,
                "unknown structure \"" + std::string(name) + "\"; there are independent, chain, tree and pairs");
  }
  if (name == "pairs") return all_pairs(cardinalities.size());
  if (name == "tree") return chow_liu_tree(context, cardinalities, rows, row_weights);
  std::vector<Edge> edges;
  for (uint32_t next = 1; name == "chain" && next < cardinalities.size(); ++next) edges.emplace_back(next - 1, next);
  return edges;
}

}  // namespace mrf::core
