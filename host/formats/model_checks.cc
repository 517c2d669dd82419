#include "host/formats/model_checks.h"

#include <fmt/format.h>

#include <cmath>

#include "core/log_space.h"

namespace mrf::formats {

void count_implied_entries(const Scanner& scanner, uint64_t more, uint64_t& total) {
  if ((total += more) <= kMaxImpliedEntries) return;
  throw scanner.error(fmt::format("the tables leave out more than the limit of {} entries, each of which takes memory",
                                  kMaxImpliedEntries),
                      MRF_TOO_LARGE);
}

uint64_t widen_table(const Scanner& scanner, uint64_t size, uint64_t states) {
  if (size * states <= MRF_MAX_TABLE_SIZE) return size * states;
  throw scanner.error(
      fmt::format("this scope's table would have more than the limit of {} entries", int{MRF_MAX_TABLE_SIZE}),
      MRF_TOO_LARGE);
}

void require_plain_values(const Model& model, const std::filesystem::path& path) {
  const Graph graph = model.graph();
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    for (const double entry : graph.table_of(factor, model.log_tables().data())) {
      const double log_value = weighted_log(graph.factor_weight(factor), entry);
      if (log_value == core::kLogZero || std::isnormal(std::exp(log_value))) continue;
      throw Error(MRF_UNSUPPORTED,
                  fmt::format("cannot write {}: the format holds plain values, and exp({}) would {}; use .json or .mrf",
                              path.string(), log_value, log_value > 0 ? "overflow" : "underflow"));
    }
  }
}

mrf_losses losses_by_plain_tables(const Model& model) {
  const Graph graph = model.graph();
  mrf_losses losses = graph.table_count < graph.factor_count ? MRF_LOST_TYING : 0;
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    if (model.is_frozen(table) || !model.weights().empty()) losses |= MRF_LOST_PARAMETERS;
  }
  return losses;
}

mrf_losses losses_by_numbering(const Model& model, bool keeps_variable_names) {
  const Graph graph = model.graph();
  mrf_losses losses = losses_by_plain_tables(model);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (model.child(factor) != MRF_NO_CHILD) losses |= MRF_LOST_DIRECTIONS;
  }
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    bool kept = keeps_variable_names || model.variable_name(variable) == std::to_string(variable);
    for (uint32_t state = 0; kept && state < graph.cardinalities[variable]; ++state) {
      kept = model.state_name(variable, state) == std::to_string(state);
    }
    if (!kept) return losses | MRF_LOST_NAMES;
  }
  return losses;
}

}  // namespace mrf::formats
