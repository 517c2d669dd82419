#include "plugins/gibbs/tempered_tables.h"

#include <algorithm>
#include <cmath>

#include "core/log_space.h"

namespace mrf::gibbs {

// A zero lies so far under its table's least positive entry that, near beta = 1, all factors together seldom hit one.
void ShiftedTables::assign(const Graph& graph, const double* log_tables, double unit) {
  hard_.assign(log_tables, log_tables + graph.entry_total());
  for (double& value : hard_) value /= unit;
  has_zeros_ = std::find(hard_.begin(), hard_.end(), core::kLogZero) != hard_.end();
  if (has_zeros_) soft_.resize(hard_.size());
  peaks_.resize(graph.table_count);
  const double penalty = 6 + std::log(graph.factor_count + 1.0);
  widest_range_ = 0;
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    const size_t first = graph.table_starts[table];
    const size_t end = graph.table_starts[table + 1];
    peaks_[table] = *std::max_element(hard_.begin() + first, hard_.begin() + end);
    double least = 0;
    for (size_t entry = first; entry < end; ++entry) {
      if (hard_[entry] != core::kLogZero) least = std::min(least, hard_[entry] -= peaks_[table]);
    }
    widest_range_ = std::max(widest_range_, -least);
    for (size_t entry = first; has_zeros_ && entry < end; ++entry) {
      soft_[entry] = std::max(hard_[entry], least - penalty);
      widest_range_ = std::max(widest_range_, -soft_[entry]);
    }
  }
  offset_ = 0;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) offset_ += peaks_[graph.factor_tables[factor]];
}

void TemperedTables::assign(const Graph& graph, const double* tables, double power) {
  logs = tables;
  beta = power;
  values.resize(graph.entry_total());
  for (size_t entry = 0; entry < values.size(); ++entry) values[entry] = beta * logs[entry];
  core::exp_shifted(values, 0, values.data());
}

}  // namespace mrf::gibbs
