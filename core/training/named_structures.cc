#include "core/training/named_structures.h"

#include <algorithm>
#include <cmath>
#include <functional>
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

// By pair: what its edge adds to the log-likelihood.
using Gains = std::function<std::vector<double>(std::span<const Edge> pairs)>;

std::vector<Edge> named_edges(std::string_view name, size_t count, const Gains& gains) {
  if (!is_structure_name(name)) {
    throw Error(MRF_INVALID,
                "unknown structure \"" + std::string(name) + "\"; there are independent, chain, tree and pairs");
  }
  if (name == "pairs") return all_pairs(count);
  std::vector<Edge> edges;
  for (uint32_t next = 1; name == "chain" && next < count; ++next) edges.emplace_back(next - 1, next);
  if (name != "tree" || count < 2) return edges;
  const std::vector<Edge> pairs = all_pairs(count);
  for (const size_t position : maximum_spanning_forest(count, pairs, gains(pairs))) edges.push_back(pairs[position]);
  std::sort(edges.begin(), edges.end());
  return edges;
}

// Calls visit(pair, counts). Each pair is counted on the rows that have both cells.
template <class Visit>
void for_each_pair_table(Context context, std::span<const uint32_t> cardinalities, std::span<const int32_t> rows,
                         std::span<const double> row_weights, std::span<const Edge> pairs, const Visit& visit) {
  constexpr size_t kCellsPerStep = size_t{1} << 17;
  const size_t count = cardinalities.size();
  const size_t row_count = rows.size() / std::max<size_t>(count, 1);
  std::vector<int32_t> columns(rows.size());
  for (size_t row = 0; row < row_count; ++row) {
    for (size_t variable = 0; variable < count; ++variable)
      columns[variable * row_count + row] = rows[row * count + variable];
  }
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
                      visit(pair, counts);
                    }
                  });
}

std::vector<size_t> table_starts_of(std::span<const uint32_t> cardinalities, std::span<const Edge> pairs) {
  std::vector<size_t> starts = {0};
  for (const auto& [first, second] : pairs)
    starts.push_back(starts.back() + size_t{cardinalities[first]} * cardinalities[second]);
  return starts;
}

}  // namespace

bool is_structure_name(std::string_view name) {
  return name == "independent" || name == "chain" || name == "tree" || name == "pairs";
}

std::vector<Edge> structure_edges(Context context, std::string_view name, std::span<const uint32_t> cardinalities,
                                  std::span<const int32_t> rows, std::span<const double> row_weights) {
  return named_edges(name, cardinalities.size(), [&](std::span<const Edge> pairs) {
    std::vector<double> gains(pairs.size());
    for_each_pair_table(context, cardinalities, rows, row_weights, pairs,
                        [&](size_t pair, std::span<const double> counts) {
                          gains[pair] = information(counts, cardinalities[pairs[pair].second]);
                        });
    return gains;
  });
}

size_t pair_count_total(std::span<const uint32_t> cardinalities) {
  size_t total = 0;
  for (size_t before = 0; const uint32_t states : cardinalities)
    total += std::exchange(before, before + states) * states;
  return total;
}

void count_pairs(Context context, std::span<const uint32_t> cardinalities, std::span<const int32_t> rows,
                 std::span<const double> row_weights, double* pair_counts) {
  const std::vector<Edge> pairs = all_pairs(cardinalities.size());
  const std::vector<size_t> starts = table_starts_of(cardinalities, pairs);
  for_each_pair_table(
      context, cardinalities, rows, row_weights, pairs,
      [&](size_t pair, std::span<const double> counts) { std::ranges::copy(counts, pair_counts + starts[pair]); });
}

std::vector<Edge> structure_edges(std::string_view name, std::span<const uint32_t> cardinalities,
                                  const double* pair_counts) {
  return named_edges(name, cardinalities.size(), [&](std::span<const Edge> pairs) {
    if (pair_counts == nullptr) throw Error(MRF_INVALID, "a tree needs the counts of the pairs");
    const std::vector<size_t> starts = table_starts_of(cardinalities, pairs);
    std::vector<double> gains(pairs.size());
    for (size_t pair = 0; pair < pairs.size(); ++pair) {
      gains[pair] =
          information({pair_counts + starts[pair], pair_counts + starts[pair + 1]}, cardinalities[pairs[pair].second]);
    }
    return gains;
  });
}

}  // namespace mrf::core
