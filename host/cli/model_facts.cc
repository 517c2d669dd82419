#include "host/cli/model_facts.h"

#include <algorithm>
#include <cmath>

#include "core/elimination/order.h"
#include "core/log_space.h"

namespace mrf::cli {
namespace {

constexpr uint64_t kCliqueEffort = 50'000'000;

}  // namespace

ModelFacts::ModelFacts(const Model& model, const core::Network& network) {
  const Graph graph = model.graph();
  for (const uint32_t states : std::span(graph.cardinalities, graph.variable_count)) {
    fewest_states = fewest_states == 0 ? states : std::min(fewest_states, states);
    most_states = std::max(most_states, states);
    log_joint_size += std::log(states);
  }
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    largest_scope = std::max(largest_scope, graph.scope(factor).size());
  }
  const auto log_tables = model.log_tables();
  zero_entries = std::count(log_tables.begin(), log_tables.end(), core::kLogZero);

  edges = network.edge_count();
  const core::Partition parts = network.components();
  components = parts.count;
  std::vector<size_t> sizes(parts.count);
  for (const uint32_t part : parts.part_of) largest_component = std::max(largest_component, ++sizes[part]);

  if ((cliques = network.maximal_cliques(kCliqueEffort))) {
    std::sort(cliques->begin(), cliques->end(),
              [](const auto& a, const auto& b) { return a.size() != b.size() ? a.size() > b.size() : a < b; });
  }

  const core::Order order = core::find_order(graph);
  width = order.width;
  largest_table = order.largest;
}

}  // namespace mrf::cli
