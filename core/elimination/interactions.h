// The part of the induced network that an order search still has to deal with.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/graph/network.h"

namespace mrf::core {

class Interactions {
 public:
  struct Vertex {
    uint32_t variable;
    uint32_t cardinality;
    bool late;  // It must follow all that are not.
  };

  // A variable with one state interacts with nothing.
  Interactions(const Graph& graph, Scope late);

  // The subgraph on `vertices`, which are numbered anew in that order.
  Interactions induced(Scope vertices) const;

  uint32_t size() const { return static_cast<uint32_t>(vertices_.size()); }
  size_t arc_count() const { return neighbours_.arc_count(); }
  const Vertex& operator[](uint32_t vertex) const { return vertices_[vertex]; }
  Scope neighbours(uint32_t vertex) const { return neighbours_[vertex]; }

  // Up to `most` vertices of the component of `start`, the nearest first.
  std::vector<uint32_t> ball(uint32_t start, size_t most) const;

 private:
  explicit Interactions(Adjacency neighbours) : neighbours_(std::move(neighbours)) {}

  std::vector<Vertex> vertices_;
  Adjacency neighbours_;
};

}  // namespace mrf::core
