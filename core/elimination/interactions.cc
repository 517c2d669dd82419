#include "core/elimination/interactions.h"

#include "core/graph/incidence.h"

namespace mrf::core {

Interactions::Interactions(const Graph& graph, Scope late) {
  const Incidence incidence(graph);
  std::vector<uint32_t> last_seen_from(graph.variable_count, UINT32_MAX);
  vertices_.reserve(graph.variable_count);
  starts_.reserve(size_t{graph.variable_count} + 1);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    vertices_.push_back({variable, graph.cardinalities[variable], false});
    last_seen_from[variable] = variable;
    for (const uint32_t factor : graph.cardinalities[variable] > 1 ? incidence.factors_of(variable) : Scope()) {
      for (const uint32_t other : graph.scope(factor)) {
        if (last_seen_from[other] != variable && graph.cardinalities[other] > 1) neighbours_.push_back(other);
        last_seen_from[other] = variable;
      }
    }
    starts_.push_back(neighbours_.size());
  }
  for (const uint32_t variable : late) vertices_[variable].late = true;
}

Interactions Interactions::induced(Scope vertices) const {
  std::vector<uint32_t> numbers(size(), UINT32_MAX);
  for (uint32_t i = 0; i < vertices.size(); ++i) numbers[vertices[i]] = i;
  Interactions part;
  for (const uint32_t vertex : vertices) {
    part.vertices_.push_back(vertices_[vertex]);
    for (const uint32_t other : neighbours(vertex)) {
      if (numbers[other] != UINT32_MAX) part.neighbours_.push_back(numbers[other]);
    }
    part.starts_.push_back(part.neighbours_.size());
  }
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
