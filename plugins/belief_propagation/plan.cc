#include "plugins/belief_propagation/plan.h"

#include <cmath>

#include "core/elimination/arena.h"
#include "core/elimination/order.h"

namespace mrf::belief_propagation {
namespace {

constexpr double kLargestCluster = 0x1p24;  // A bucket cannot be interrupted.
constexpr double kShareForSweeps = 0.5;     // Of the time.
constexpr double kShareForBuilding = 0.15;
constexpr double kBuildingSeconds = 1.5e-6;  // For each input.
constexpr double kQuickSeconds = 0.05;

// What a state holds beside its arena.
double other_state_bytes(const plugin::Problem& problem, uint32_t threads) {
  const Graph model(problem.graph);
  return 8.0 * model.state_total() + (64.0 + 4 * threads) * model.variable_count +
         32.0 * core::most_states(model) * (threads + 1) + 4096;
}

}  // namespace

Plan::Plan(const plugin::Problem& problem, const core::Leaves& leaves, double sweeps,
           std::optional<double> cluster_size, plugin::Context context)
    : run_seconds(problem.time_limit / problem.run_count) {
  const core::Order order = core::find_order(leaves.graph(), {.last = {problem.maximised, problem.maximised_count},
                                                              .most_effort = std::min(1e7 * run_seconds, 3e8),
                                                              .context = context});
  const auto build = [&](double limit) {
    context.throw_if_stopped();
    return JoinGraph(leaves.graph(), order.variables, limit, problem.maximised_count);
  };
  const auto seconds_for = [&](const JoinGraph& graph) { return graph.sweep_seconds * (graph.is_tree ? 4 : sweeps); };
  graphs.reserve(2);
  const JoinGraph& smallest = graphs.emplace_back(build(1));

  // The choice must not depend on the number of threads, so it leaves them a share of the memory.
  const double memory =
      0.9 * static_cast<double>(problem.memory_limit) - static_cast<double>(leaves.bytes()) - smallest.program_bytes();
  const double seconds = kShareForSweeps * run_seconds;
  const auto fits = [&](const JoinGraph& graph) {
    const double state =
        core::Arena::bytes_for(static_cast<double>(graph.arena_size(1))) + other_state_bytes(problem, 1);
    return seconds_for(graph) <= seconds && 2 * graph.program_bytes() + problem.state_count * state <= memory;
  };

  std::optional<JoinGraph> larger;
  if (cluster_size) {
    if (*cluster_size > 1) larger.emplace(build(*cluster_size));
  } else if (!smallest.is_tree && 2 * seconds_for(smallest) < seconds && 4 * smallest.program_bytes() < memory) {
    // A tree needs so few sweeps that it may fit where smaller clusters do not. So the search starts at the top, if it
    // has the time.
    int low = 1;
    int high = static_cast<int>(std::ceil(std::log2(std::min({order.largest, kLargestCluster, memory / 32}))));
    double builds = kShareForBuilding * run_seconds * problem.run_count / (kBuildingSeconds * smallest.inputs.size());
    for (int bits = builds > 3 ? high : high / 3 + 1; low < high && builds-- > 1; bits = (low + high + 1) / 2) {
      if (JoinGraph graph = build(std::exp2(bits)); fits(graph)) {
        larger.emplace(std::move(graph));
        low = bits;
      } else {
        high = bits - 1;
      }
    }
  }
  if (larger && seconds_for(*larger) < kQuickSeconds) graphs.clear();
  if (larger) graphs.push_back(std::move(*larger));

  program_bytes = static_cast<double>(leaves.bytes());
  for (const JoinGraph& graph : graphs) {
    arena_size = std::max(arena_size, graph.arena_size(context.threads()));
    program_bytes += graph.program_bytes();
  }
  state_bytes = core::Arena::bytes_for(static_cast<double>(arena_size)) + other_state_bytes(problem, context.threads());
}

}  // namespace mrf::belief_propagation
