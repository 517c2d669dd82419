#include "core/training/conditionals.h"

#include <algorithm>
#include <utility>

#include "core/graph/strides.h"
#include "core/log_space.h"

namespace mrf::core {

Conditionals::Conditionals(const Graph& graph) : graph_(graph), incidence_(graph) {
  strides_.reserve(graph.scope_starts[graph.factor_count]);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    for (const uint32_t factor : incidence_.factors_of(variable)) {
      for_each_stride(graph, graph.scope(factor), [&](uint32_t other, uint32_t stride) {
        if (other == variable) strides_.push_back(stride);
      });
    }
  }
}

double Conditionals::log_probability(const double* log_tables, const int32_t* row, Scratch& scratch,
                                     const std::function<void(const Distribution&)>& visit) const {
  constexpr size_t kNoEntry = SIZE_MAX;
  auto& entries = scratch.entries;
  auto& logits = scratch.logits;
  entries.resize(graph_.factor_count);
  for (uint32_t factor = 0; factor < graph_.factor_count; ++factor) {
    const Scope scope = graph_.scope(factor);
    const bool seen = std::all_of(scope.begin(), scope.end(), [&](uint32_t variable) { return row[variable] >= 0; });
    entries[factor] = seen ? graph_.table_starts[graph_.factor_tables[factor]] + graph_.entry(scope, row) : kNoEntry;
  }

  double sum = 0;
  const uint32_t* next_strides = strides_.data();
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    const std::span factors = incidence_.factors_of(variable);
    const uint32_t* const strides = std::exchange(next_strides, next_strides + factors.size());
    const auto unseen = [&](uint32_t factor) { return entries[factor] == kNoEntry; };
    if (row[variable] < 0 || std::any_of(factors.begin(), factors.end(), unseen)) continue;
    const size_t seen = row[variable];
    logits.assign(graph_.cardinalities[variable], 0.0);
    const Distribution distribution = {seen, logits, factors, strides, entries.data()};
    distribution.for_each_entry([&](size_t state, size_t entry) { logits[state] += log_tables[entry]; });
    if (logits[seen] == kLogZero) return kLogZero;
    const double shift = *std::max_element(logits.begin(), logits.end());
    sum += logits[seen] - shift;
    const double total = exp_shifted(logits, shift, logits.data());
    sum -= std::log(total);
    if (!visit) continue;
    for (double& value : logits) value /= total;
    visit(distribution);
  }
  return sum;
}

}  // namespace mrf::core
