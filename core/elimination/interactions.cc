#include "core/elimination/interactions.h"

namespace mrf::core {

Interactions::Interactions(const Graph& graph, Scope late) : neighbours_(effective_neighbours(graph)) {
  vertices_.reserve(graph.variable_count);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    vertices_.push_back({variable, graph.cardinalities[variable], false});
  }
  for (const uint32_t variable : late) vertices_[variable].late = true;
}

Interactions Interactions::induced(Scope vertices) const {
  Interactions part(neighbours_.induced(vertices));
  part.vertices_.reserve(vertices.size());
  for (const uint32_t vertex : vertices) part.vertices_.push_back(vertices_[vertex]);
  return part;
}

std::vector<uint32_t> Interactions::ball(uint32_t start, size_t most) const {
  std::vector<bool> seen(size());
  std::vector<uint32_t> found = {start};
  seen[start] = true;
  for (size_t next = 0; next < found.size() && found.size() < most; ++next) {
    for (const uint32_t other : neighbours(found[next])) {
      if (!seen[other] && found.size() < most) found.push_back(other);
      seen[other] = true;
    }
  }
  return found;
}

}  // namespace mrf::core
