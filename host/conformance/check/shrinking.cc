#include "host/conformance/check/shrinking.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

namespace mrf::conformance {
namespace {

struct Omission {
  std::optional<uint32_t> variable = {};  // With every factor that it is in.
  std::optional<uint32_t> factor = {};
  bool ties = false;
};

Case without(const Case& model, const Omission& omit) {
  const Graph graph = model.graph();
  Case rest({});
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (variable == omit.variable) continue;
    rest.structure.add_variable(graph.cardinalities[variable]);
    rest.evidence.push_back(model.evidence[variable]);
  }
  std::map<uint32_t, uint32_t> new_tables;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    std::vector<uint32_t> scope(graph.scope(factor).begin(), graph.scope(factor).end());
    if (factor == omit.factor || std::find(scope.begin(), scope.end(), omit.variable) != scope.end()) continue;
    for (uint32_t& variable : scope) variable -= variable > omit.variable.value_or(UINT32_MAX) ? 1 : 0;
    const auto [table, is_new] = new_tables.try_emplace(graph.factor_tables[factor], rest.graph().table_count);
    if (is_new || omit.ties) {
      const auto values = graph.table_of(factor, model.log_tables.data());
      rest.structure.add_factor(scope);
      rest.log_tables.insert(rest.log_tables.end(), values.begin(), values.end());
    } else {
      rest.structure.add_factor(scope, table->second);
    }
    rest.structure.set_weight(rest.graph().factor_count - 1, graph.factor_weight(factor));
  }
  return rest;
}

Case rounded(Case model, double steps_in_one) {
  for (double& value : model.log_tables) value = std::round(value * steps_in_one) / steps_in_one + 0.0;  // Not -0.
  return model;
}

template <class Item>
std::string joined(size_t count, const char* separator, const Item& item) {
  std::string text;
  for (size_t index = 0; index < count; ++index) text += (index > 0 ? separator : "") + item(index);
  return text;
}

std::string number_name(size_t number) { return fmt::format("\"{}\"", number); }

}  // namespace

Case untied(const Case& model) { return without(model, {.ties = true}); }

Case shrunk(Case model, const std::function<bool(const Case&)>& shows_fault) {
  const auto adopt = [&](Case smaller) {
    const bool shows = shows_fault(smaller);
    if (shows) model = std::move(smaller);
    return shows;
  };
  for (uint32_t variable = model.graph().variable_count; variable-- > 0 && model.evidence.size() > 1;) {
    adopt(without(model, {.variable = variable}));
  }
  for (uint32_t factor = model.graph().factor_count; factor-- > 0;) adopt(without(model, {.factor = factor}));
  for (uint32_t variable = model.graph().variable_count; variable-- > 0;) {
    if (model.evidence.size() > 1 && adopt(without(model, {.variable = variable}))) continue;
    Case unobserved = model;
    if (std::exchange(unobserved.evidence[variable], MRF_UNOBSERVED) != MRF_UNOBSERVED) adopt(unobserved);
  }
  if (!adopt(rounded(model, 1))) adopt(rounded(model, 100));
  return model;
}

bool is_small(const Case& model) { return model.evidence.size() <= 36 && model.log_tables.size() <= 2000; }

std::string model_json(const Case& model) {
  const Graph graph = model.graph();
  const auto variable = [&](size_t number) {
    return fmt::format(R"({{"name": "{}", "states": [{}]}})", number,
                       joined(graph.cardinalities[number], ", ", number_name));
  };
  const auto table = [&](size_t number) {
    const double* values = &model.log_tables[graph.table_starts[number]];
    const auto value = [&](size_t i) { return std::isinf(values[i]) ? R"("-Infinity")" : fmt::to_string(values[i]); };
    return fmt::format(R"({{"name": "{}", "log_values": [{}]}})", number,
                       joined(graph.table_starts[number + 1] - graph.table_starts[number], ", ", value));
  };
  const auto factor = [&](size_t number) {
    const Scope scope = graph.scope(number);
    return fmt::format(
        R"({{"scope": [{}], "table": "{}"{}}})",
        joined(scope.size(), ", ", [&](size_t i) { return number_name(scope[i]); }), graph.factor_tables[number],
        graph.factor_weight(number) != 1 ? fmt::format(R"(, "weight": {})", graph.factor_weight(number)) : "");
  };
  const char* next = ",\n               ";
  return fmt::format("{{\"variables\": [{}],\n \"tables\":    [{}],\n \"factors\":   [{}]}}",
                     joined(graph.variable_count, next, variable), joined(graph.table_count, next, table),
                     joined(graph.factor_count, next, factor));
}

}  // namespace mrf::conformance
