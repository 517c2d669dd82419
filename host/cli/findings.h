// Tables of what a model or a fit says about its edges and weights.
#pragma once

#include "host/cli/output/output.h"
#include "mrf/fit.hpp"

namespace mrf::cli {

std::vector<std::string_view> variable_names(const Model& model);

void print_standard_errors(const Fitted& fitted, Output& out);

// The chosen edges, and any others that a tenth of the resamples have.
void print_edge_frequencies(const Fitted& fitted, Output& out);

// As text, the pairs with a coupling, the strongest first. As CSV or JSON, the matrix.
void print_couplings(const Model& model, bool apc, std::string_view format, Output& out);

}  // namespace mrf::cli
