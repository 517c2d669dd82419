#include "host/storage/pairwise_schema.h"

#include "host/runtime/messages.h"

namespace mrf::runtime {

Model pairwise_from(const proto::Pairwise& message) {
  std::vector<const char*> states;
  NameList checked;  // A name with a NUL would be cut short.
  for (const std::string& state : message.states()) {
    checked.add(state, "state");
    states.push_back(state.c_str());
  }
  if (states.empty()) fail(MRF_INVALID, R"("pairwise" has no "states")");
  const size_t entries = states.size() * states.size();
  const size_t edge_count = message.edges_size() / 2;
  const auto pair_size = static_cast<size_t>(message.log_pair_size());
  const auto require = [](bool holds, const char* key, int size, const std::string& needed) {
    if (!holds) fail(MRF_INVALID, R"("{}" has {} numbers, and needs {})", key, size, needed);
  };
  require(message.log_unary_size() % states.size() == 0, "log_unary", message.log_unary_size(),
          fmt::format("{} for each variable", states.size()));
  require(message.edges_size() % 2 == 0, "edges", message.edges_size(), "2 for each edge");
  require(pair_size == entries || pair_size == edge_count * entries, "log_pair", message.log_pair_size(),
          fmt::format("{}, or as many for each edge", entries));
  require(message.weights().empty() || static_cast<size_t>(message.weights_size()) == edge_count, "weights",
          message.weights_size(), "1 for each edge");
  return Model::pairwise({.size = sizeof(mrf_pairwise),
                          .variable_count = static_cast<uint32_t>(message.log_unary_size() / states.size()),
                          .cardinality = static_cast<uint32_t>(states.size()),
                          .states = states.data(),
                          .log_unary = message.log_unary().data(),
                          .edge_count = edge_count,
                          .edges = message.edges().data(),
                          .log_pair = message.log_pair().data(),
                          .pair_by_edge = pair_size != entries ? 1 : 0,
                          .weights = message.weights().empty() ? nullptr : message.weights().data()});
}

void set_pairwise(proto::Pairwise& message, const mrf_pairwise& arrays, const Model& model) {
  for (uint32_t state = 0; state < arrays.cardinality; ++state) message.add_states(model.state_name(0, state));
  message.mutable_log_unary()->Add(arrays.log_unary, arrays.log_pair);
  message.mutable_edges()->Add(arrays.edges, arrays.edges + 2 * arrays.edge_count);
  message.mutable_log_pair()->Add(arrays.log_pair, arrays.log_unary + model.log_tables().size());
  if (arrays.weights != nullptr) message.mutable_weights()->Add(arrays.weights, arrays.weights + arrays.edge_count);
}

}  // namespace mrf::runtime
