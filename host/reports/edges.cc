#include "host/reports/edges.h"

#include <algorithm>

#include "core/graph/couplings.h"

namespace mrf::reports {
namespace {

void add_directions(const Model& model, std::vector<DrawnEdge>& edges) {
  const Graph graph = model.graph();
  const auto ends = [](const DrawnEdge& edge) {
    return std::pair(std::min(edge.from, edge.to), std::max(edge.from, edge.to));
  };
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const int32_t child = model.child(factor);
    for (const uint32_t from : graph.scope(factor)) {
      for (const uint32_t to : graph.scope(factor)) {
        if (child == MRF_NO_CHILD ? from >= to : from == to || std::cmp_not_equal(to, child)) continue;
        DrawnEdge& edge = *std::ranges::lower_bound(edges, std::pair(std::min(from, to), std::max(from, to)), {}, ends);
        edge.is_moral = false;
        if (child == MRF_NO_CHILD) continue;
        edge.is_arrow = true;
        edge.from = from;
        edge.to = to;
      }
    }
  }
}

}  // namespace

std::vector<DrawnEdge> drawn_edges(const Model& model) {
  constexpr double kThinnest = 0.5;
  constexpr double kThickest = 4;
  constexpr double kRounding = 1e-12;
  constexpr const char* kColours[] = {"#d55e00", "#777777", "#0072b2"};
  std::vector<DrawnEdge> edges;
  for (const auto& [first, second, value, has_sign] : core::couplings(model.graph(), model.log_tables().data())) {
    const int sign = !has_sign || std::abs(value) < kRounding ? 0 : value > 0 ? 1 : -1;
    edges.push_back({first, second, value, sign, false, true, 0, kColours[sign + 1]});
  }
  add_directions(model, edges);
  double strongest = kRounding * 1e6;
  for (const DrawnEdge& edge : edges) {
    if (!edge.is_moral && std::isfinite(edge.coupling)) strongest = std::max(strongest, std::abs(edge.coupling));
  }
  for (DrawnEdge& edge : edges)
    edge.width = kThinnest + (kThickest - kThinnest) * std::min(std::abs(edge.coupling) / strongest, 1.0);
  return edges;
}

}  // namespace mrf::reports
