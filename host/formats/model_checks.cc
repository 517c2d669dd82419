#include "host/formats/model_checks.h"

#include <fmt/ranges.h>

#include <cmath>

#include "core/log_space.h"

namespace mrf::formats {

namespace {

// The sum that is furthest from 1. A row's entries are `stride` apart.
double worst_row_sum(std::span<const double> log_table, size_t states, size_t stride) {
  double worst = 1;
  for (size_t row = 0; row < log_table.size() / states; ++row) {
    double sum = 0;
    for (size_t state = 0; state < states; ++state)
      sum += std::exp(log_table[(stride == 1 ? row * states : row) + state * stride]);
    if (std::abs(sum - 1) > std::abs(worst - 1)) worst = sum;
  }
  return worst;
}

}  // namespace

std::optional<std::string> doubt_about_conditionals(const Model& model, Child child) {
  constexpr double kRounding = 0.0101;  // 0.33 three times.
  constexpr size_t kShown = 10;
  const Graph graph = model.graph();
  Names children;
  double example = 1;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (graph.scope(factor).empty()) continue;
    const uint32_t variable = child == Child::kFirst ? graph.scope(factor).front() : graph.scope(factor).back();
    const auto table = graph.table_of(factor, model.log_tables().data());
    const size_t states = graph.cardinalities[variable];
    const double sum = worst_row_sum(table, states, child == Child::kFirst ? table.size() / states : 1);
    if (std::abs(sum - 1) <= kRounding) continue;
    if (children.empty()) example = sum;
    children.push_back(fmt::format("\"{}\"", model.variable_name(variable)));
  }
  if (children.empty()) return std::nullopt;
  const size_t count = children.size();
  children.resize(std::min(count, kShown));
  return fmt::format(
      "The probabilities of {}{} given the parents do not always sum to 1: one row has {:.4g}. Is a table transposed? "
      "The values are used as they are.",
      fmt::join(children, ", "), count > kShown ? fmt::format(" and {} more", count - kShown) : "", example);
}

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

void require_acyclic(const Model& model, std::span<const core::Edge> arcs, const std::string& file) {
  constexpr size_t kShown = 20;
  const std::vector<uint32_t> cycle = core::find_directed_cycle(model.graph().variable_count, arcs);
  if (cycle.empty()) return;
  std::string path;
  for (const uint32_t variable : std::span(cycle).first(std::min(cycle.size(), kShown))) {
    path += fmt::format("{} -> ", model.variable_name(variable));
  }
  throw Error(MRF_INVALID, fmt::format("{}: a Bayesian network cannot have the directed cycle {}{}{}", file, path,
                                       cycle.size() > kShown ? "... -> " : "", model.variable_name(cycle.front())));
}

void require_plain_values(const Model& model, const std::filesystem::path& path) {
  const Graph graph = model.graph();
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    for (const double entry : graph.table_of(factor, model.log_tables().data())) {
      const double log_value = weighted(graph.weight(factor), entry);
      if (log_value == core::kLogZero || std::isnormal(std::exp(log_value))) continue;
      throw Error(MRF_UNSUPPORTED,
                  fmt::format("cannot write {}: the format holds plain values, and exp({}) would {}; use .json or .mrf",
                              path.string(), log_value, log_value > 0 ? "overflow" : "underflow"));
    }
  }
}

mrf_losses losses_by_numbering(const Model& model, bool keeps_variable_names) {
  const Graph graph = model.graph();
  mrf_losses losses = graph.table_count < graph.factor_count ? MRF_LOST_TYING : 0;
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    if (model.is_frozen(table) || !model.weights().empty()) losses |= MRF_LOST_PARAMETERS;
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
