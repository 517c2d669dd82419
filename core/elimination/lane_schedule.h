// A tree of products as a list of steps on rows side by side.
//
// The forward steps compute each product from its two factors, and the last is Z. The reverse steps take derivatives of
// log Z, starting from 1 / Z: if node = sum(left right), then d/dleft = sum(d/dnode right). A leaf times its derivative
// is then its belief, which sums to 1. Now and then a table is rescaled, lane by lane, and its derivative with it.
#pragma once

#include "core/elimination/lane_kernels.h"
#include "core/elimination/leaves.h"

namespace mrf::core {

// Nodes are numbered with the leaves first, and then the products. A product eliminates what its scope leaves out.
class Products {
 public:
  explicit Products(const Graph& leaves) : leaves_(leaves) {}

  // Returns the node's number. Each node but the unit is a factor of one product at most, and one that is of none has
  // an empty scope.
  uint32_t add(uint32_t left, uint32_t right, Scope scope);

  uint32_t node_count() const { return leaves_.factor_count + static_cast<uint32_t>(factors_.size()); }
  uint32_t unit() const { return leaves_.factor_count - 1; }
  bool is_leaf(uint32_t node) const { return node < leaves_.factor_count; }
  std::array<uint32_t, 2> factors(uint32_t node) const { return factors_[node - leaves_.factor_count]; }
  Scope scope(uint32_t node) const;

  // Multiplies the nodes that are no factors yet, so that the last is Z.
  void join_roots();

 private:
  Graph leaves_;
  std::vector<std::array<uint32_t, 2>> factors_;
  std::vector<uint32_t> scopes_;
  std::vector<size_t> scope_starts_ = {0};
};

// The arena begins with the leaves' tables. Their derivatives follow, in the same layout, unless none is wanted.
struct LaneSchedule {
  // `outputs` is MRF_BEST, or any of MRF_LOG_Z, MRF_MARGINALS and MRF_COUNTS.
  LaneSchedule(const Leaves& leaves, Products products, mrf_outputs outputs);

  size_t bytes() const;

  std::vector<LaneShape> shapes;
  std::vector<LaneStep> forward;
  std::vector<LaneStep> reverse;
  // With MRF_BEST, each product is one forward step. These are the nodes of its factors.
  std::vector<std::array<uint32_t, 2>> factors;

  std::vector<bool> is_left_operand;  // By table of the leaves.

  // Offsets in the arena.
  uint32_t leaf_derivatives = 0;
  uint32_t root = 0;
  uint32_t root_derivative = 0;
  uint32_t exponent = 0;  // Z is the root times 2 to this.
  size_t arena_size = 0;

  double seconds = 0;  // For all steps, and all lanes.
};

}  // namespace mrf::core
