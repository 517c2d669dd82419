// Some of a tree's inner nodes, in the form in which they are quick to rotate: each scope is a set of bits.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/random.h"
#include "plugins/junction_tree/tree.h"

namespace mrf::junction_tree {

// About the nanoseconds that a node adds to a forward and a reverse pass. Few terms are done without vectors.
inline double node_cost(double terms, double entries) {
  return std::min(2 * terms, 500.0) + 0.18 * terms + 4 * entries;
}

struct Window {
  struct Node {
    std::array<uint32_t, 2> children;  // By position in `nodes`.
    uint32_t number;                   // In the tree.
    bool maximises;
    double entries;
    double terms;
  };

  Window(const Tree& tree, std::span<const uint32_t> inner);

  double cost() const;
  void write_to(Tree& tree) const;

  // The first `inner_count` may be rotated, and the rest are their inputs.
  std::vector<Node> nodes;
  size_t inner_count;

  // All variables of one word have the same cardinality, so a table's size takes a count of bits for each word.
  size_t words = 0;
  std::vector<uint64_t> scopes;                // By node and word.
  std::vector<uint32_t> variables;             // By bit.
  std::vector<std::array<double, 65>> powers;  // By word and count.
};

// Tries one rotation at each inner node. The chance of taking one that makes its two nodes costlier halves with each
// `temperature` times their cost that it adds.
void rotate_each(Window& window, double temperature, double most_choices, core::Random& random);

}  // namespace mrf::junction_tree
