#include "host/learning/structures.h"

#include "core/log_space.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

Model without_factors(const Model& model) {
  Model variables = model.with_tables(std::vector<bool>(model.graph().table_count, false));
  variables.forget_weights();
  return variables;
}

bool has_only_plain_pairs(const Model& model) {
  const Graph graph = model.graph();
  bool has = graph.table_count == graph.factor_count && graph.factor_weights == nullptr && model.children().empty() &&
             model.parameters().weights.empty() && model.parameters().frozen.empty() &&
             std::ranges::count(model.log_tables(), core::kLogZero) == 0;
  for (uint32_t factor = 0; has && factor < graph.factor_count; ++factor) has = graph.scope(factor).size() <= 2;
  return has;
}

// By scope, the single variables first. A table's first row and column are zero.
using Contrasts = std::map<std::pair<size_t, std::vector<uint32_t>>, std::vector<double>>;

Contrasts contrasts_of(const Model& model) {
  const Graph graph = model.graph();
  Contrasts contrasts;
  const auto table_on = [&](const std::vector<uint32_t>& scope) -> std::vector<double>& {
    return contrasts.try_emplace({scope.size(), scope}, graph.table_size(scope)).first->second;
  };
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    if (scope.empty()) continue;
    const auto table = graph.table_of(factor, model.log_tables().data());
    const size_t rows = graph.cardinalities[scope[0]];
    const size_t columns = table.size() / rows;
    for (size_t s = 0; s < rows; ++s) table_on({scope[0]})[s] += table[s * columns] - table[0];
    if (scope.size() == 1) continue;
    for (size_t t = 0; t < columns; ++t) table_on({scope[1]})[t] += table[t] - table[0];
    std::vector<double>& pair = table_on({std::ranges::min(scope), std::ranges::max(scope)});
    for (size_t s = 1; s < rows; ++s) {
      for (size_t t = 1; t < columns; ++t) {
        pair[scope[0] < scope[1] ? s * columns + t : t * rows + s] +=
            table[s * columns + t] - table[s * columns] - table[t] + table[0];
      }
    }
  }
  return contrasts;
}

}  // namespace

Model with_edges(const Model& variables, std::span<const core::Edge> edges, std::string_view what) {
  const Graph graph = variables.graph();
  double entries = 0;
  for (const auto& [first, second] : edges)
    entries += static_cast<double>(graph.cardinalities[first]) * graph.cardinalities[second];
  if (entries > double{MRF_MAX_STRUCTURE_ENTRIES}) {
    fail(MRF_TOO_LARGE, "{} would have {:.0f} weights, and the limit is {}; use fewer variables, states or edges", what,
         entries, int{MRF_MAX_STRUCTURE_ENTRIES});
  }
  Model model = without_factors(variables);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) model.add_uniform_factor({&variable, 1});
  for (const auto& [first, second] : edges) model.add_uniform_factor(std::array{first, second});
  return model;
}

std::optional<Model> in_contrast_form(const Model& model) {
  if (!has_only_plain_pairs(model)) return std::nullopt;
  const uint32_t* cardinalities = model.graph().cardinalities;
  const auto cell = [&](uint32_t variable, size_t state) {
    return model.variable_name(variable) + "=" + model.state_name(variable, state);
  };
  Model converted = without_factors(model);
  for (const auto& [key, values] : contrasts_of(model)) {
    const std::vector<uint32_t>& scope = key.second;
    const uint32_t table = converted.graph().table_count;
    converted.add_uniform_factor(scope);
    const size_t columns = values.size() / cardinalities[scope[0]];
    for (auto entry = static_cast<uint32_t>(columns); entry < values.size(); ++entry) {
      if (scope.size() == 2 && entry % columns == 0) continue;
      std::string name =
          cell(scope[0], entry / columns) + (scope.size() == 2 ? ":" + cell(scope[1], entry % columns) : "");
      while (converted.parameters().weight_names.find(name)) name += '_';
      converted.add_weight(name, values[entry]);
      converted.add_feature(table, {static_cast<uint32_t>(converted.parameters().weights.size() - 1), {entry}, {1}});
    }
  }
  return converted;
}

}  // namespace mrf::runtime
