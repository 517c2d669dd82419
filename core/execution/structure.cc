#include "core/execution/structure.h"

#include <algorithm>

#include "core/log_space.h"

namespace mrf::core {

Structure::Structure(const Graph& graph, const double* log_tables, std::shared_ptr<const void> owner)
    : owner_(std::move(owner)), graph_(graph), log_tables_(log_tables) {
  survey();
}

Structure::Structure(FactorGraph graph, std::vector<double> log_tables)
    : owned_graph_(std::move(graph)),
      owned_tables_(std::move(log_tables)),
      graph_(owned_graph_.view()),
      log_tables_(owned_tables_.empty() ? nullptr : owned_tables_.data()),
      bytes_(60.0 * graph_.factor_count + 8.0 * static_cast<double>(owned_tables_.size())) {
  survey();
}

void Structure::survey() {
  for (const uint32_t table : std::span(graph_.factor_tables, graph_.factor_count)) {
    least_seconds_ += 1e-7 + 1e-8 * static_cast<double>(graph_.table_starts[table + 1] - graph_.table_starts[table]);
  }
  for (size_t entry = 0; log_tables_ != nullptr && entry < graph_.entry_total(); ++entry) {
    if (log_tables_[entry] == kLogZero) zeros_.push_back(entry);
  }
}

bool Structure::has_its_zeros(const double* log_tables) const {
  return std::all_of(zeros_.begin(), zeros_.end(), [&](size_t entry) { return log_tables[entry] == kLogZero; });
}

// A table is numbered by its first factor.
std::shared_ptr<const Structure> Structure::with_unary_factors(Scope variables) const {
  FactorGraph extended;
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    extended.add_variable(graph_.cardinalities[variable]);
  }
  for (uint32_t factor = 0, tables = 0; factor < graph_.factor_count; ++factor) {
    if (graph_.factor_tables[factor] < tables) {
      extended.add_factor(graph_.scope(factor), graph_.factor_tables[factor]);
    } else {
      extended.add_factor(graph_.scope(factor));
      ++tables;
    }
    extended.set_weight(factor, graph_.factor_weight(factor));
  }
  for (const uint32_t& variable : variables) extended.add_factor({&variable, 1});
  std::vector<double> log_tables(log_tables_, log_tables_ + graph_.entry_total());
  log_tables.resize(extended.view().entry_total());
  return std::make_shared<const Structure>(std::move(extended), std::move(log_tables));
}

}  // namespace mrf::core
