// Nodes are named by number, and the user's names appear only in labels. Those are HTML-like, for the sake of the bars.
#include "host/cli/drawing/dot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/graph/network.h"
#include "host/cli/output/text.h"

namespace mrf::cli {
namespace {

constexpr const char* kInk = "#35507a";
constexpr const char* kPaper = "#eaf0f9";
constexpr const char* kObservedPaper = "#d5d5d5";

// Graphviz expands escapes such as \N even here, so a backslash is doubled.
std::string label_text(std::string_view name) {
  constexpr size_t kColumns = 80;
  const std::string whole = printable(name);
  const std::string start = fmt::format("{:.{}}", whole, kColumns);
  std::string text;
  for (const char letter : start) {
    const bool special = std::string_view("&<>\"[]").find(letter) != std::string_view::npos;
    text += special ? fmt::format("&#{};", int{letter}) : std::string(letter == '\\' ? 2 : 1, letter);
  }
  return start == whole ? text : text + "...";
}

std::string bar_part(long points, const char* colour) {
  if (points == 0) return "";
  return fmt::format(R"(<td fixedsize="true" width="{}" height="9" bgcolor="{}"></td>)", points, colour);
}

std::string state_row(std::string_view state, double probability) {
  constexpr long kBarPoints = 50;
  const long filled = std::clamp(std::lround(probability * kBarPoints), 0L, kBarPoints);
  return fmt::format(R"(<tr><td align="left">{}</td><td>{:.3f}</td>)"
                     R"(<td><table border="0" cellspacing="0" cellpadding="0"><tr>{}{}</tr></table></td></tr>)",
                     label_text(state), probability, bar_part(filled, kInk), bar_part(kBarPoints - filled, "white"));
}

std::string marginal_label(const Model& model, uint32_t variable, std::span<const double> marginal) {
  constexpr size_t kShown = 8;
  std::string label = fmt::format(R"(<table border="0" cellspacing="0"><tr><td colspan="3"><b>{}</b></td></tr>)",
                                  label_text(model.variable_name(variable)));
  for (const uint32_t state : likeliest(marginal, kShown)) {
    label += state_row(model.state_name(variable, state), marginal[state]);
  }
  if (marginal.size() > kShown)
    label += fmt::format(R"(<tr><td colspan="3">{} more</td></tr>)", marginal.size() - kShown);
  return label + "</table>";
}

std::string variable_attributes(const Model& model, const Drawing& drawing, uint32_t variable) {
  const std::string name = label_text(model.variable_name(variable));
  if (!drawing.evidence.empty() && drawing.evidence[variable] != MRF_UNOBSERVED) {
    return fmt::format(R"(label=<{} = {}>, fillcolor="{}")", name,
                       label_text(model.state_name(variable, drawing.evidence[variable])), kObservedPaper);
  }
  if (drawing.marginals == nullptr) return fmt::format("label=<{}>", name);
  return fmt::format("label=<{}>",
                     marginal_label(model, variable, model.graph().states_of(variable, drawing.marginals)));
}

std::string network_edges(const Graph& graph) {
  const core::Network network(graph);
  std::string text;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    for (const uint32_t neighbour : network.neighbours(variable)) {
      if (variable < neighbour) text += fmt::format("  v{} -- v{};\n", variable, neighbour);
    }
  }
  return text;
}

std::string factor_nodes(const Graph& graph) {
  std::string text =
      fmt::format("  node [shape=square, style=filled, fillcolor=\"{}\", label=\"\", width=0.14];\n", kInk);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    text += fmt::format("  f{};\n", factor);
    for (const uint32_t variable : graph.scope(factor)) text += fmt::format("  f{} -- v{};\n", factor, variable);
  }
  return text;
}

}  // namespace

std::string dot_text(const Model& model, const Drawing& drawing) {
  const Graph graph = model.graph();
  std::string text = fmt::format(
      "graph model {{\n"
      "  graph [layout=neato, overlap=false, sep=\"+10\", outputorder=edgesfirst, pad=0.2, fontname=Helvetica];\n"
      "  node [shape=box, style=\"rounded,filled\", color=\"{0}\", fillcolor=\"{1}\", fontname=Helvetica, fontsize=12, "
      "width=0.4, height=0.14];\n"
      "  edge [color=\"{0}\"];\n",
      kInk, kPaper);
  if (!drawing.caption.empty()) text += fmt::format("  label=<{}>;\n", label_text(drawing.caption));
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    text += fmt::format("  v{} [{}];\n", variable, variable_attributes(model, drawing, variable));
  }
  text += drawing.factors ? factor_nodes(graph) : network_edges(graph);
  return text += "}\n";
}

}  // namespace mrf::cli
