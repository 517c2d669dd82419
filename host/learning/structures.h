// Pairwise models with tables of ones, on edges that are named or are chosen from data.
#pragma once

#include "core/graph/network.h"
#include "host/learning/merged_rows.h"

namespace mrf::runtime {

// The model's variables, with a table for each and for each edge. `what` names the edges in a message.
Model with_edges(const Model& variables, std::span<const core::Edge> edges, std::string_view what);

// The same distribution, with a named weight for each log odds and each log odds ratio against the variables' first
// states. Unlike the entries of tables, these are identified. Nothing, unless every table is plain, has no zero, and is
// on one undirected factor over one or two variables.
std::optional<Model> in_contrast_form(const Model& model);

}  // namespace mrf::runtime
