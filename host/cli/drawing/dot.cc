// Nodes are named by number, and the user's names appear only in labels. Those are HTML-like, for the sake of the bars.
#include "host/cli/drawing/dot.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/cli/output/text.h"
#include "host/reports/edges.h"

namespace mrf::cli {
namespace {

constexpr const char* kInk = "#35507a";
constexpr const char* kPaper = "#eaf0f9";
constexpr const char* kObservedPaper = "#d5d5d5";
constexpr uint32_t kMostInLayers = 500;  // That layout is slower.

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

// A digraph spells every edge as an arrow, and has the others say that they are none.
std::string edge_line(const std::string& from, const std::string& to, bool is_digraph, bool is_arrow,
                      std::vector<std::string> attributes = {}) {
  if (is_digraph && !is_arrow) attributes.emplace_back("dir=none");
  return fmt::format("  {} {} {}{};\n", from, is_digraph ? "->" : "--", to,
                     attributes.empty() ? "" : fmt::format(" [{}]", fmt::join(attributes, ", ")));
}

std::string node_of(uint32_t variable) { return fmt::format("v{}", variable); }

std::string network_edges(const Model& model, bool is_digraph) {
  std::string text;
  for (const reports::DrawnEdge& edge : reports::drawn_edges(model)) {
    if (edge.is_moral) continue;
    std::vector attributes = {fmt::format(R"(penwidth={:.2f}, color="{}")", edge.width, edge.colour)};
    if (edge.sign < 0) attributes.emplace_back("style=dashed");
    text += edge_line(node_of(edge.from), node_of(edge.to), is_digraph, edge.is_arrow, std::move(attributes));
  }
  return text;
}

std::string factor_nodes(const Model& model, bool is_digraph) {
  const Graph graph = model.graph();
  std::string text =
      fmt::format("  node [shape=square, style=filled, fillcolor=\"{}\", label=\"\", width=0.14];\n", kInk);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const std::string node = fmt::format("f{}", factor);
    text += fmt::format("  {};\n", node);
    for (const uint32_t variable : graph.scope(factor)) {
      text += edge_line(node, node_of(variable), is_digraph, std::cmp_equal(variable, model.child(factor)));
    }
  }
  return text;
}

}  // namespace

std::string dot_text(const Model& model, const Drawing& drawing) {
  const Graph graph = model.graph();
  bool is_digraph = false;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor)
    is_digraph = is_digraph || model.child(factor) != MRF_NO_CHILD;
  const bool in_layers = is_digraph && !drawing.factors && graph.variable_count <= kMostInLayers;
  std::string text = fmt::format(
      "{2} model {{\n"
      "  graph [layout={3}, overlap=false, sep=\"+10\", outputorder=edgesfirst, pad=0.2, fontname=Helvetica];\n"
      "  node [shape=box, style=\"rounded,filled\", color=\"{0}\", fillcolor=\"{1}\", fontname=Helvetica, fontsize=12, "
      "width=0.4, height=0.14];\n"
      "  edge [color=\"{0}\"];\n",
      kInk, kPaper, is_digraph ? "digraph" : "graph", in_layers ? "dot" : "neato");
  if (!drawing.caption.empty()) text += fmt::format("  label=<{}>;\n", label_text(drawing.caption));
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    text += fmt::format("  v{} [{}];\n", variable, variable_attributes(model, drawing, variable));
  }
  text += drawing.factors ? factor_nodes(model, is_digraph) : network_edges(model, is_digraph);
  return text += "}\n";
}

}  // namespace mrf::cli
