#include "plugins/graph_cut/recognition.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <utility>

#include "core/log_space.h"

namespace mrf::graph_cut {
namespace {

// Beyond the rounding of the costs.
bool exceeds(double a, double b, double c, double d) {
  const double excess = (a + b) - (c + d);
  return excess == HUGE_VAL || excess > 4e-16 * (std::abs(a) + std::abs(b) + std::abs(c) + std::abs(d));
}

bool repels(const EdgeCosts& costs) { return exceeds(costs.neither, costs.both, costs.first, costs.second); }
bool attracts(const EdgeCosts& costs) { return exceeds(costs.first, costs.second, costs.neither, costs.both); }

// Turning one end of an edge that repels makes it attract. Element 2 v + 1 of the sets stands for the variable v
// turned, and 2 v for it as it is.
bool turn_to_attract(const Graph& graph, const double* log_tables, Candidates& choices) {
  boost::disjoint_sets_with_storage<> together(2 * size_t{graph.variable_count});
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    if (scope.size() != 2) continue;
    const EdgeCosts costs = choices.costs(graph, factor, log_tables);
    if (!repels(costs) && !attracts(costs)) continue;
    const size_t first = 2 * size_t{scope[0]};
    const size_t second = 2 * size_t{scope[1]} + (repels(costs) ? 1 : 0);
    if (together.find_set(first) == together.find_set(second ^ 1)) return false;
    together.union_set(first, second);
    together.union_set(first ^ 1, second ^ 1);
  }
  for (size_t variable = 0; variable < graph.variable_count; ++variable) {
    if (together.find_set(2 * variable) > together.find_set(2 * variable + 1)) {
      std::swap(choices.kept[variable], choices.proposed[variable]);
    }
  }
  return true;
}

// It looks at the expansions of up to 32 labels, evenly spread.
Smoothness smoothness_of_table(std::span<const double> table, size_t labels, double sign) {
  if (std::ranges::count(table, core::kLogZero) > 0) return Smoothness::kNone;
  const auto cost = [&](size_t row, size_t column) { return -sign * table[row * labels + column]; };
  const double rounding = 1e-6 * (std::ranges::max(table) - std::ranges::min(table));  // It may come from floats.
  Smoothness found = Smoothness::kMetric;
  for (size_t a = 0; a < labels; ++a) {
    for (size_t b = 0; b < labels; ++b) {
      if (cost(a, a) + cost(b, b) > cost(a, b) + cost(b, a) + rounding) return Smoothness::kNone;
      for (size_t c = 0; c < labels; c += 1 + (labels - 1) / 32) {
        if (cost(a, b) + cost(c, c) > cost(a, c) + cost(c, b) + rounding) found = Smoothness::kAttractive;
      }
    }
  }
  return found;
}

}  // namespace

bool choose_for_one_cut(const Graph& graph, const double* log_tables, const core::Domains& domains,
                        Candidates& choices) {
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    const std::span live = domains.states(variable);
    if (live.size() > 2) return false;
    choices.kept[variable] = static_cast<int32_t>(live.front());
    choices.proposed[variable] = static_cast<int32_t>(live.back());
  }
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (graph.scope(factor).size() == 2 && repels(choices.costs(graph, factor, log_tables))) {
      return turn_to_attract(graph, log_tables, choices);
    }
  }
  return true;
}

Smoothness smoothness_of(const Graph& graph, const double* log_tables) {
  constexpr uint32_t kSampled = 1024;
  constexpr size_t kMostEntries = 1 << 18;
  Smoothness worst = Smoothness::kMetric;
  std::pair<uint32_t, double> last_seen = {UINT32_MAX, 0};  // A table, and the sign of its weight.
  size_t entries = 0;
  for (uint32_t i = 0; i < std::min(kSampled, graph.factor_count) && entries < kMostEntries; ++i) {
    const uint32_t factor = graph.factor_count <= kSampled ? i : uint64_t{i} * 2654435761 % graph.factor_count;
    const Scope scope = graph.scope(factor);
    const std::pair seen(graph.factor_tables[factor], graph.factor_weight(factor) < 0 ? -1.0 : 1.0);
    if (scope.size() != 2 || std::exchange(last_seen, seen) == seen) continue;
    const size_t labels = graph.cardinalities[scope[0]];
    if (labels != graph.cardinalities[scope[1]]) return Smoothness::kNone;
    worst = std::max(worst, smoothness_of_table(graph.table_of(factor, log_tables), labels, seen.second));
    entries += labels * labels;
  }
  return worst;
}

}  // namespace mrf::graph_cut
