// What `mrf describe` says about a model.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/graph/network.h"
#include "mrf/model.hpp"

namespace mrf::cli {

struct ModelFacts {
  ModelFacts(const Model& model, const core::Network& network);

  uint32_t fewest_states = 0;
  uint32_t most_states = 0;
  size_t largest_scope = 0;
  size_t zero_entries = 0;
  double log_joint_size = 0;  // Of the one table over all variables that the factors stand for.

  size_t edges = 0;
  uint32_t components = 0;
  size_t largest_component = 0;
  std::optional<std::vector<std::vector<uint32_t>>> cliques;  // Maximal, largest first; none if there are too many.

  // Of the best elimination order that a short search finds.
  uint32_t width = 0;
  double largest_table = 0;
};

}  // namespace mrf::cli
