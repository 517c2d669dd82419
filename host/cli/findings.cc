#include "host/cli/findings.h"

#include <algorithm>

#include "core/graph/network.h"
#include "host/cli/output/csv.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"

namespace mrf::cli {
namespace {

// The pairs that pass a test, with the greatest key first.
template <class Test, class Key>
std::vector<core::Edge> sorted_pairs(uint32_t count, const Test& test, const Key& key) {
  std::vector<core::Edge> pairs;
  for (uint32_t first = 0; first < count; ++first) {
    for (uint32_t second = first + 1; second < count; ++second) {
      if (test(core::Edge(first, second))) pairs.emplace_back(first, second);
    }
  }
  std::ranges::stable_sort(pairs, std::greater(), key);
  return pairs;
}

void print_matrix(const Model& model, std::span<const double> matrix, Output& out) {
  const std::vector<std::string_view> names = variable_names(model);
  for (const std::string_view name : names) out.write("," + csv_cell(name));
  for (size_t row = 0; row < names.size(); ++row) {
    out.write("\n" + csv_cell(names[row]));
    for (const double value : matrix.subspan(row * names.size(), names.size())) out.print(",{}", value);
  }
  out.write("\n");
}

}  // namespace

std::vector<std::string_view> variable_names(const Model& model) {
  std::vector<std::string_view> names(model.graph().variable_count);
  for (uint32_t variable = 0; variable < names.size(); ++variable) names[variable] = model.variable_name(variable);
  return names;
}

void print_standard_errors(const Fitted& fitted, Output& out) {
  constexpr double kQuantile = 1.959964;
  Table table("lrrl");
  table.add({"weight", "estimate", "standard error", "95% interval"});
  const auto weights = fitted.model.weights();
  for (uint32_t weight = 0; weight < weights.size(); ++weight) {
    const double value = weights[weight];
    const double error = fitted.report.standard_errors[weight];
    table.add(
        {std::string(fitted.model.weight_name(weight)), fmt::format("{:#.4g}", value), fmt::format("{:#.3g}", error),
         std::isinf(error) ? "not identified"
                           : fmt::format("{:#.3g} to {:#.3g}", value - kQuantile * error, value + kQuantile * error)});
  }
  out.write("\n");
  table.print(out);
}

void print_edge_frequencies(const Fitted& fitted, Output& out) {
  const uint32_t count = fitted.model.graph().variable_count;
  const core::Network network(fitted.model.graph());
  const auto frequency = [&](core::Edge edge) {
    return fitted.report.edge_frequencies[size_t{edge.first} * count + edge.second];
  };
  const auto is_chosen = [&](core::Edge edge) {
    return std::ranges::count(network.neighbours(edge.first), edge.second) > 0;
  };
  Table table("llrl");
  table.add({"edge", "", "in " + counted(fitted.report.resample_count, "resample"), "chosen"});
  for (const core::Edge& edge : sorted_pairs(
           count, [&](core::Edge each) { return frequency(each) >= 0.1 || is_chosen(each); }, frequency)) {
    table.add({std::string(fitted.model.variable_name(edge.first)),
               std::string(fitted.model.variable_name(edge.second)), fmt::format("{:.0f}%", 100 * frequency(edge)),
               is_chosen(edge) ? "yes" : "no"});
  }
  out.write("\n");
  table.print(out);
}

void print_couplings(const Model& model, bool apc, std::string_view format, Output& out) {
  const Graph graph = model.graph();
  const std::vector<double> matrix = couplings(model, apc);
  if (format == "csv") return print_matrix(model, matrix, out);
  if (format == "json") {
    JsonWriter json(out);
    return json.object([&] {
      json.key("variable_names").values(variable_names(model));
      json.key("couplings").matrix(graph.variable_count, matrix.data());
    });
  }
  const auto coupling = [&](core::Edge edge) {
    return matrix[size_t{edge.first} * graph.variable_count + edge.second];
  };
  const auto strength = [&](core::Edge edge) { return apc ? coupling(edge) : std::abs(coupling(edge)); };
  Table table("llrl");
  table.add({"pair", "", "coupling", ""});
  for (const core::Edge& edge : sorted_pairs(graph.variable_count, coupling, strength)) {
    const bool is_binary = graph.cardinalities[edge.first] == 2 && graph.cardinalities[edge.second] == 2;
    table.add({std::string(model.variable_name(edge.first)), std::string(model.variable_name(edge.second)),
               fmt::format("{:#.4g}", coupling(edge)),
               apc         ? "corrected"
               : is_binary ? "log odds ratio"
                           : "norm"});
  }
  table.print(out);
}

}  // namespace mrf::cli
