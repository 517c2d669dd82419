#include "core/training/feature_map.h"

#include <algorithm>

namespace mrf::core {

void fill_tables(const Features& features, const Example& example, std::span<const double> weights,
                 std::span<double> log_tables) {
  if (example.base != nullptr) {
    std::copy_n(example.base, log_tables.size(), log_tables.begin());
  } else {
    std::fill(log_tables.begin(), log_tables.end(), 0.0);
  }
  for_each_term(features, example,
                [&](size_t entry, size_t weight, double multiple) { log_tables[entry] += multiple * weights[weight]; });
}

void add_gradient(const Features& features, const Example& example, std::span<const double> by_entry,
                  std::span<double> gradient) {
  for_each_term(features, example,
                [&](size_t entry, size_t weight, double multiple) { gradient[weight] += multiple * by_entry[entry]; });
}

void add_row_counts(const Example& example, WhichRows which, double scale, std::span<double> counts) {
  const Graph graph(example.graph);
  for (size_t index = 0; index < example.row_count; ++index) {
    const auto row = example.row(index);
    const bool complete = is_complete(row);
    if (which == WhichRows::kComplete && !complete) continue;
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      const Scope scope = graph.scope(factor);
      if (!complete && std::any_of(scope.begin(), scope.end(), [&](uint32_t v) { return row[v] < 0; })) continue;
      graph.table_of(factor, counts.data())[graph.entry(scope, row.data())] += scale * example.row_weight(index);
    }
  }
}

double total_row_weight(Examples examples) {
  double total = 0;
  for (const mrf_example* each : examples) {
    const Example example(each);
    for (size_t row = 0; row < example.row_count; ++row) total += example.row_weight(row);
  }
  return total;
}

}  // namespace mrf::core
