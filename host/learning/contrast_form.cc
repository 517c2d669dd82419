#include "host/learning/contrast_form.h"

#include <map>

#include "core/log_space.h"
#include "host/learning/structures.h"

namespace mrf::runtime {
namespace {

constexpr size_t kWidestScope = 8;  // A table gives a contrast to each subset of its scope.

// The contrasts of a scope are by the states of its variables, none of which is the first. The smaller scopes come
// first.
using Cell = std::vector<std::pair<uint32_t, uint32_t>>;
using Contrasts = std::map<std::pair<size_t, std::vector<uint32_t>>, std::map<Cell, double>>;

// Taking the first slice from the others, along each axis in turn, is Moebius inversion. It leaves in each entry the
// interaction of those of its variables that are not in their first state.
void add_contrasts(const Graph& graph, Scope scope, std::vector<double> table, Contrasts& contrasts) {
  size_t stride = table.size();
  for (const uint32_t variable : scope) {
    stride /= graph.cardinalities[variable];
    for (size_t entry = 0; entry < table.size(); ++entry) {
      if (const size_t state = entry / stride % graph.cardinalities[variable])
        table[entry] -= table[entry - state * stride];
    }
  }
  for (size_t entry = 1; entry < table.size(); ++entry) {
    Cell cell;
    for (size_t rest = entry, axis = scope.size(); axis-- > 0; rest /= graph.cardinalities[scope[axis]]) {
      if (const uint32_t state = rest % graph.cardinalities[scope[axis]]) cell.emplace_back(scope[axis], state);
    }
    std::ranges::sort(cell);
    std::vector<uint32_t> variables;
    for (const auto& [variable, state] : cell) variables.push_back(variable);
    contrasts[{variables.size(), variables}][cell] += table[entry];
  }
}

}  // namespace

const char* obstacle_to_contrasts(const Model& model) {
  const Graph graph = model.graph();
  if (!model.children().empty()) return "its tables are conditional; ask for the undirected fit, or name its weights";
  if (graph.table_count != graph.factor_count || graph.factor_weights != nullptr)
    return "it shares a table; name its weights";
  if (!model.parameters().frozen.empty()) return "it has a frozen table; name its weights";
  if (std::ranges::count(model.log_tables(), core::kLogZero) > 0) return "a table has a zero; name its weights";
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (graph.scope(factor).size() > kWidestScope) return "a table is over more than 8 variables; name its weights";
  }
  return nullptr;
}

Model in_contrast_form(const Model& model) {
  const Graph graph = model.graph();
  Contrasts contrasts;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const auto table = graph.table_of(factor, model.log_tables().data());
    add_contrasts(graph, graph.scope(factor), {table.begin(), table.end()}, contrasts);
  }
  Model converted = without_factors(model);
  for (const auto& [key, cells] : contrasts) {
    const uint32_t table = converted.graph().table_count;
    converted.add_uniform_factor(key.second);
    for (const auto& [cell, value] : cells) {
      std::string name;
      uint32_t entry = 0;
      for (const auto& [variable, state] : cell) {
        name += (name.empty() ? "" : ":") + std::string(model.variable_name(variable)) + "=" +
                std::string(model.state_name(variable, state));
        entry = entry * graph.cardinalities[variable] + state;
      }
      while (converted.parameters().weight_names.find(name)) name += '_';
      converted.add_weight(name, value);
      converted.add_feature(table, {static_cast<uint32_t>(converted.parameters().weights.size() - 1), {entry}, {1}});
    }
  }
  return converted;
}

}  // namespace mrf::runtime
