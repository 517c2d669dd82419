// Pairwise models with tables of ones, on edges that are named or are chosen from data.
#pragma once

#include "core/graph/network.h"
#include "host/learning/merged_rows.h"

namespace mrf::runtime {

Model without_factors(const Model& model);

// The model's variables, with a table for each and for each edge. `what` names the edges in a message.
Model with_edges(const Model& variables, std::span<const core::Edge> edges, std::string_view what);

}  // namespace mrf::runtime
