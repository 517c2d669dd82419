// Loopy belief propagation on a large pairwise model. Its memory is two messages for each edge, whatever the tables.
//
// A sweep visits the variables in order, each of which sends to its later neighbours, and then goes back. So news
// crosses a picture in a few sweeps. Threads take ranges of variables that share no edge.
#pragma once

#include <optional>
#include <vector>

#include "core/graph/network.h"
#include "mrf/plugin/inference.hpp"
#include "plugins/belief_propagation/edge_tables.h"
#include "plugins/belief_propagation/options.h"

namespace mrf::belief_propagation {

class EdgePropagation {
 public:
  // It throws if the user asked for it, and it cannot answer.
  static bool suits(const plugin::Problem& problem, const Options& options);

  EdgePropagation(const plugin::Problem& problem, const Options& options);

  struct State {
    EdgeTables tables;
    std::vector<double> own;      // By state: the product of the evidence and of the factors on the variable alone.
    std::vector<double> beliefs;  // By state.
    std::vector<double> messages;
    std::vector<std::vector<double>> scratch;  // For each worker.
  };

  mrf_estimate estimate() const;
  void compile();
  State new_state(plugin::Context context) const;
  void run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const;

 private:
  class Worker;

  double load(State& state, const mrf_query& query) const;
  std::optional<double> sweep(plugin::Context context, State& state, bool forwards, double damping) const;
  double bethe_log_z(plugin::Context context, State& state) const;

  plugin::Problem problem_;
  Graph graph_;
  Settings settings_;
  size_t most_states_;
  size_t message_total_ = 0;
  double edge_entries_ = 0;
  double sweep_seconds_ = 0;

  std::optional<core::Incidence> incidence_;
  std::vector<size_t> message_starts_;  // For each factor: the message to its first variable, and then to its second.
  uint32_t range_length_ = 1;
  std::vector<std::vector<uint32_t>> ranges_by_colour_;
};

}  // namespace mrf::belief_propagation
