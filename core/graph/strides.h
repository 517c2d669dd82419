// Finds the entries of a dense table that lie along one of its variables.
#pragma once

#include <cstddef>
#include <cstdint>

#include "mrf/plugin/graph.hpp"

namespace mrf::core {

// Calls visit(variable, stride) from the last variable of a scope to the first.
template <class Visit>
void for_each_stride(const Graph& graph, Scope scope, const Visit& visit) {
  size_t stride = 1;
  for (size_t position = scope.size(); position-- > 0;) {
    visit(scope[position], stride);
    stride *= graph.cardinalities[scope[position]];
  }
}

// The entry for a state is first + state * stride.
struct Line {
  size_t first = 0;
  size_t stride = 0;
};

// Along one variable of a table over `scope`, with each of the others at state_of(other).
template <class StateOf>
Line line_through(const Graph& graph, Scope scope, uint32_t along, const StateOf& state_of) {
  Line line;
  for_each_stride(graph, scope, [&](uint32_t variable, size_t stride) {
    if (variable == along) {
      line.stride = stride;
    } else {
      line.first += stride * state_of(variable);
    }
  });
  return line;
}

}  // namespace mrf::core
