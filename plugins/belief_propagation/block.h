// Exact marginal MAP for a block of the maximised variables, with all the others held in their states.
//
// Holding those cuts the summed variables into pieces, and only the pieces that touch the block matter to it.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "core/elimination/leaves.h"
#include "core/elimination/order.h"
#include "core/graph/network.h"

namespace mrf::belief_propagation {

// A model, and the states that are held: those of the evidence and of the maximised variables.
struct HeldModel {
  Graph graph;
  const core::Incidence& incidence;
  const double* log_tables;
  std::span<int32_t> states;  // MRF_UNOBSERVED for the summed variables.
};

class Block {
 public:
  // It plans the elimination. The states that are held have a positive measure.
  Block(const HeldModel& model, Scope variables, double hopeless_cost);
  Block(const Block&) = delete;

  // As those of an Order.
  double cost() const { return order_.cost; }
  size_t factor_count() const { return part_.view().factor_count; }

  // Moves the variables to their best states, if that gains more than rounding, and returns the gain in log measure.
  // Nothing, if it was told to stop or could not solve the block.
  std::optional<double> improve(plugin::Context context) const;

 private:
  void gather_factors();
  void add_slice(uint32_t factor);

  const HeldModel& model_;
  std::vector<uint32_t> members_;  // The variables of the part, by their numbers in the model. The block's come first.
  size_t block_size_;
  std::unordered_map<uint32_t, uint32_t> numbers_;  // The reverse.
  core::FactorGraph part_;
  std::vector<double> log_tables_;
  Graph view_;
  std::optional<core::Leaves> leaves_;
  core::Order order_;
};

}  // namespace mrf::belief_propagation
