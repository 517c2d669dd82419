#include "host/learning/structures.h"

#include "host/runtime/messages.h"

namespace mrf::runtime {

Model without_factors(const Model& model) {
  Model variables = model.with_tables(std::vector<bool>(model.graph().table_count, false));
  variables.forget_weights();
  return variables;
}

Model with_edges(const Model& variables, std::span<const core::Edge> edges, std::string_view what) {
  const Graph graph = variables.graph();
  double entries = 0;
  for (const auto& [first, second] : edges)
    entries += static_cast<double>(graph.cardinalities[first]) * graph.cardinalities[second];
  if (entries > double{MRF_MAX_STRUCTURE_ENTRIES}) {
    fail(MRF_TOO_LARGE, "{} would have {:.0f} weights, and the limit is {}; use fewer variables, states or edges", what,
         entries, int{MRF_MAX_STRUCTURE_ENTRIES});
  }
  Model model = without_factors(variables);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) model.add_uniform_factor({&variable, 1});
  for (const auto& [first, second] : edges) model.add_uniform_factor(std::array{first, second});
  return model;
}

}  // namespace mrf::runtime
