#include "core/elimination/domains.h"

#include <algorithm>
#include <numeric>
#include <queue>

#include "core/graph/network.h"
#include "core/log_space.h"

namespace mrf::core {

Domains::Domains(const Graph& graph, const int32_t* evidence, const double* log_tables)
    : starts_(graph.variable_count),
      counts_(graph.cardinalities, graph.cardinalities + graph.variable_count),
      shared_count_(most_states(graph)) {
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (evidence != nullptr && evidence[variable] >= 0) {
      starts_[variable] = evidence[variable];
      counts_[variable] = 1;
    }
  }
  states_.resize(shared_count_);
  std::iota(states_.begin(), states_.end(), 0);
  if (log_tables != nullptr) prune(graph, log_tables);
}

void Domains::list_live_entries(const Graph& graph, Scope scope, std::vector<size_t>& entries) const {
  entries.assign(1, 0);
  for (const uint32_t variable : scope) {
    const std::span live = states(variable);
    const size_t before = entries.size();
    entries.resize(before * live.size());
    for (size_t i = before; i-- > 0;) {
      const size_t base = entries[i] * graph.cardinalities[variable];
      for (size_t j = 0; j < live.size(); ++j) entries[i * live.size() + j] = base + live[j];
    }
  }
}

// Returns whether any state went.
bool Domains::keep_only(uint32_t variable, const std::vector<bool>& supported) {
  const auto goes = [&](uint32_t state) { return !supported[state]; };
  if (std::none_of(states(variable).begin(), states(variable).end(), goes)) return false;
  if (starts_[variable] < shared_count_) {
    states_.resize(states_.size() + counts_[variable]);
    std::copy_backward(states(variable).begin(), states(variable).end(), states_.end());
    starts_[variable] = states_.size() - counts_[variable];
  }
  uint32_t* live = &states_[starts_[variable]];
  counts_[variable] = static_cast<uint32_t>(std::remove_if(live, live + counts_[variable], goes) - live);
  return true;
}

void Domains::prune(const Graph& graph, const double* log_tables) {
  std::vector<bool> has_zero(graph.table_count);
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    const double* end = log_tables + graph.table_starts[table + 1];
    has_zero[table] = std::find(log_tables + graph.table_starts[table], end, kLogZero) != end;
  }
  std::queue<uint32_t> pending;
  std::vector<bool> is_pending(graph.factor_count);
  const auto schedule = [&](uint32_t factor) {
    if (!has_zero[graph.factor_tables[factor]] || is_pending[factor]) return;
    is_pending[factor] = true;
    pending.push(factor);
  };
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) schedule(factor);
  if (pending.empty()) return;

  const Incidence incidence(graph);
  std::vector<size_t> entries;
  std::vector<bool> supported;
  for (; !pending.empty(); pending.pop()) {
    const uint32_t factor = pending.front();
    const std::span table = graph.table_of(factor, log_tables);
    list_live_entries(graph, graph.scope(factor), entries);
    std::erase_if(entries, [&](size_t entry) { return table[entry] == kLogZero; });
    impossible_ = entries.empty();
    if (impossible_) return;

    size_t stride = table.size();
    for (const uint32_t variable : graph.scope(factor)) {
      const uint32_t cardinality = graph.cardinalities[variable];
      stride /= cardinality;
      supported.assign(cardinality, false);
      for (const size_t entry : entries) supported[entry / stride % cardinality] = true;
      if (!keep_only(variable, supported)) continue;
      for (const uint32_t other : incidence.factors_of(variable)) schedule(other);
    }
    is_pending[factor] = false;
  }
}

}  // namespace mrf::core
