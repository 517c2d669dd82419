#include "plugins/belief_propagation/search.h"

namespace mrf::belief_propagation {

Search::Search(const core::Leaves& leaves)
    : leaves_(leaves),
      assignment_(leaves.graph().variable_count),
      gains_(leaves.graph().state_total()),
      scratch_(core::most_states(leaves.graph())),
      levels_(leaves.graph().variable_count) {}

bool Search::run(const Problem& problem, double effort, plugin::Context context) {
  for (uint32_t discrepancies = 0; effort > 0; discrepancies += 1 + discrepancies / 4) {
    if (round(problem, discrepancies, effort, context)) return true;
  }
  return false;
}

// Depth first, from the last bucket to the first. Returns whether only the bound cut any branch off.
bool Search::round(const Problem& problem, uint32_t discrepancies, double& effort, plugin::Context context) {
  const MiniBucketHeuristic heuristic(problem.graph, problem.messages);
  const size_t count = problem.graph.buckets.size();
  const auto gains_at = [&](size_t index) {
    return leaves_.graph().states_of(problem.graph.buckets[index].variable, gains_.data());
  };
  size_t index = count;
  size_t unpolled = 0;  // Tables that were read since it last asked whether to stop. A hub has many.
  const auto descend = [&](double bound, uint32_t allowed) {
    if (index == 0) {
      std::copy(assignment_.begin(), assignment_.end(), problem.incumbent.candidate());
      leaves_.restore_states(problem.evidence, problem.incumbent.candidate());
      problem.incumbent.offer();
      effort -= static_cast<double>(count);
      unpolled += problem.graph.inputs.size();
      return;
    }
    levels_[--index] = {bound, allowed, false};
    heuristic.gains(index, assignment_.data(), gains_at(index).data(), scratch_.data(),
                    [&](const Cluster& cluster, std::span<double>) { unpolled += cluster.input_count; });
    unpolled += problem.graph.inputs_of(problem.graph.buckets[index]).size();
  };

  bool whole = true;
  for (descend(problem.bound, discrepancies); index < count; --effort) {
    if (++unpolled > 16384) {
      unpolled = 0;
      if (context.should_stop()) effort = 0;
    }
    if (effort <= 0) return false;
    Level& level = levels_[index];
    const std::span<double> gains = gains_at(index);
    const auto top = std::max_element(gains.begin(), gains.end());
    const double bound = level.bound + std::exchange(*top, core::kLogZero);
    const bool promising =
        bound > problem.incumbent.log_measure() + tie_margin(problem.bound, problem.incumbent.unit());
    const uint32_t cost = std::exchange(level.tried, true) ? 1 : 0;
    if (!promising || cost > level.discrepancies) {
      whole &= !promising;
      ++index;
      continue;
    }
    assignment_[problem.graph.buckets[index].variable] = static_cast<int32_t>(top - gains.begin());
    descend(bound, level.discrepancies - cost);
  }
  return whole;
}

}  // namespace mrf::belief_propagation
