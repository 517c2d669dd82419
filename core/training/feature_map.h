// The linear map from weights to an example's log-tables (see mrf/plugin/examples.h), and its transpose.
#pragma once

#include <span>

#include "core/graph/assignment.h"
#include "mrf/plugin/training.hpp"

namespace mrf::core {

using plugin::Example;
using plugin::Examples;
using plugin::Features;

// Calls visit(entry, weight, multiple) for each term of an example: that multiple of the weight is added to the entry.
template <class Visit>
void for_each_term(const Features& features, const Example& example, const Visit& visit) {
  const mrf_graph& graph = *example.graph;
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    const size_t first_entry = graph.table_starts[table];
    for (size_t at = example.attribute_starts[table]; at < example.attribute_starts[table + 1]; ++at) {
      const uint32_t attribute = example.attributes[at];
      const double value = example.value(at);
      for (size_t term = features.term_starts[attribute]; term < features.term_starts[attribute + 1]; ++term) {
        visit(first_entry + features.entries[term], features.weight(term), value * features.coefficient(term));
      }
    }
  }
}

// Overwrites the log-tables.
void fill_tables(const Features& features, const Example& example, std::span<const double> weights,
                 std::span<double> log_tables);

// The chain rule: given a function's slopes by entry, such as the counts of log Z, adds its slopes by weight.
void add_gradient(const Features& features, const Example& example, std::span<const double> by_entry,
                  std::span<double> gradient);

// Adds `scale` times how often the rows select each entry. A factor with a missing cell selects none.
enum class WhichRows { kAll, kComplete };
void add_row_counts(const Example& example, WhichRows which, double scale, std::span<double> counts);

// The sum of the weights of all rows.
double total_row_weight(Examples examples);

}  // namespace mrf::core
