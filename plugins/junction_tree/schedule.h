// A tree as a list of steps on one arena.
//
// The forward pass computes each node's table from its children's, and the roots multiply to Z. The reverse pass walks
// back down. For sums it takes derivatives: if node = sum(left right), then dZ/dleft = sum(dZ/dnode right), which is
// again a contraction, and a leaf's belief is proportional to leaf dZ/dleaf. For best assignments and samples it
// chooses, at each node, the variables that the node eliminated, given those that are chosen above it.
#pragma once

#include <cstdint>
#include <vector>

#include "core/elimination/contraction.h"
#include "core/elimination/leaves.h"
#include "plugins/junction_tree/choice.h"
#include "plugins/junction_tree/tree.h"

namespace mrf::junction_tree {

struct Step {
  enum Kind : uint8_t {
    kSum,  // `index` is a contraction, as for the next.
    kMaximise,
    kRoot,    // `left` is a factor of Z.
    kBelief,  // `index` is a leaf, `left` its table and `right` its derivative.
    kChoose   // `index` is a choice.
  };
  Kind kind;
  uint8_t serves;  // In the reverse pass: the outputs that need it.
  uint32_t index;
  size_t left;  // Offsets in the arena, at whose start the leaves' tables are.
  size_t right;
  size_t result;
};

struct Schedule {
  // With `recompute`, the forward pass keeps only some tables, from which the reverse pass computes the others again.
  Schedule(const Tree& tree, const core::Leaves& leaves, mrf_outputs outputs, bool recompute, plugin::Context context);

  size_t bytes() const;

  std::vector<Step> steps;
  size_t forward_steps = 0;
  std::vector<core::Contraction> contractions;  // Steps of one shape share one.
  Backpointers choices;
  size_t arena_size = 0;
  core::ScratchSize scratch;
  double seconds = 0;  // For all steps.
};

}  // namespace mrf::junction_tree
