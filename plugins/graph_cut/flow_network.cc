#include "plugins/graph_cut/flow_network.h"

#include <numeric>

#include "core/pages.h"

namespace mrf::graph_cut {

// A counting sort of the arcs by their tails.
FlowNetwork::FlowNetwork(const Graph& graph)
    : first_arcs(core::vector_on_pages<uint32_t>(size_t{graph.variable_count} + 2)) {
  const auto for_each_edge = [&](const auto& visit) {
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      if (const Scope scope = graph.scope(factor); scope.size() == 2) visit(scope[0], scope[1]);
    }
  };
  for_each_edge([&](size_t first, size_t second) {
    ++first_arcs[first + 2];
    ++first_arcs[second + 2];
  });
  std::partial_sum(first_arcs.begin(), first_arcs.end(), first_arcs.begin());
  arcs = core::vector_on_pages<Arc>(first_arcs.back());
  core::reserve_pages(edge_arcs, arcs.size() / 2);
  for_each_edge([&](uint32_t first, uint32_t second) {
    const uint32_t forward = first_arcs[size_t{first} + 1]++;
    const uint32_t backward = first_arcs[size_t{second} + 1]++;
    arcs[forward] = {second, backward};
    arcs[backward] = {first, forward};
    edge_arcs.push_back(forward);
  });
  first_arcs.pop_back();
}

}  // namespace mrf::graph_cut
