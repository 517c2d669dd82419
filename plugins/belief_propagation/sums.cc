// Belief propagation proper.
#include "plugins/belief_propagation/propagation.h"
#include "plugins/belief_propagation/run.h"
#include "plugins/belief_propagation/sweeps.h"

namespace mrf::belief_propagation {
namespace {

using core::kBeliefs;

template <core::Algebra kAlgebra>
void write_beliefs(const Run& run, Propagation<kAlgebra>& propagation) {
  const core::BeliefSums sums(run.query.outputs, run.answer, 1);
  run.leaves.scale(sums, 0);
  if (sums.marginals != nullptr) run.leaves.add_fixed_marginals(run.query.evidence, sums);
  const Graph& graph = run.leaves.graph();
  for (uint32_t leaf = 0; leaf < graph.factor_count; ++leaf) {
    const double certain = 1;
    if (graph.scope(leaf).empty()) run.leaves.add_belief(leaf, &certain, 1, run.query.evidence, sums);
  }
  propagation.write_beliefs({run.leaves, run.query, run.answer});
}

// Writes the answer, unless it ends with an underflow or before `fewest` sweeps.
//
// Values are trusted once the first sweep, which is all that a tree needs, has passed without underflow. Later ones
// only round off what the loops have already made negligible. But only logs can tell a zero from a tiny value, so they
// have the last word on a contradiction.
template <core::Algebra kAlgebra>
Sweeps propagate(const Run& run, const JoinGraph& graph, int fewest) {
  const std::optional<double> log_scale = run.load(core::in_logs(kAlgebra));
  if (!log_scale) return {Sweeps::kUnderflow};
  const double share = &graph == &run.plan.best() ? 0.8 : 0.1;
  const double affordable = share * run.plan.run_seconds / (run.settings.bounds ? 2 : 1) / graph.sweep_seconds;
  const double most = run.settings.max_sweeps.value_or(std::clamp(affordable, 100.0, 1000.0));

  Propagation<kAlgebra> propagation(graph, run.state.messages(), Weights::kOne, run.context);
  const bool wants_beliefs = (run.query.outputs & kBeliefs) != 0;
  Damper damper;
  Sweeps sweeps{Sweeps::kStopped};
  double log_z = 0;
  while (propagation.forward()) {
    log_z = *log_scale + propagation.log_z();
    const double forward_residual = propagation.residual();
    if (graph.is_tree) {
      if (!wants_beliefs || propagation.backward()) sweeps = {Sweeps::kConverged, fewest, 0};
      break;
    }
    if (!propagation.backward()) break;
    if (++sweeps.count == 1 && propagation.underflowed()) return {Sweeps::kUnderflow};
    sweeps.residual = std::max(forward_residual, propagation.residual());
    if (sweeps.residual <= run.settings.tolerance || sweeps.count >= most) {
      sweeps.end = sweeps.residual <= run.settings.tolerance ? Sweeps::kConverged : Sweeps::kOutOfSweeps;
      break;
    }
    if (run.context.should_stop()) break;
    sweeps.damping = run.settings.damping.value_or(damper.after(sweeps.residual));
    propagation.set_damping(sweeps.damping);
    if (graph.sweep_seconds > 1e-3) run.context.progress("passing messages", sweeps.count / most);
  }

  if (!propagation.contradiction() && sweeps.end == Sweeps::kStopped && sweeps.count < fewest)
    return {Sweeps::kStoppedEarly};
  if (!propagation.contradiction() && wants_beliefs) write_beliefs(run, propagation);
  const bool is_doubtful = propagation.contradiction() || (graph.is_tree && propagation.underflowed());
  if (is_doubtful && !core::in_logs(kAlgebra)) return {Sweeps::kUnderflow};
  if (propagation.contradiction()) throw_impossible();
  run.answer.log_z = log_z;
  return sweeps;
}

void report_sums(const Run& run, const JoinGraph& graph, const Sweeps& sweeps) {
  run.answer.outputs |= MRF_LOG_Z | (run.query.outputs & kBeliefs);
  run.context.diagnose("cluster_size", static_cast<double>(graph.largest));
  run.limit_quality(graph.is_tree ? MRF_EXACT : report(run.context, sweeps));
}

}  // namespace

void estimate_sums(const Run& run) {
  const JoinGraph* answered = nullptr;
  Sweeps last{};
  for (const JoinGraph& graph : run.plan.graphs) {
    const int fewest = answered == nullptr ? 1 : 3;  // To be worth more than the answer that it would replace.
    Sweeps sweeps = propagate<core::Algebra::kSumProduct>(run, graph, fewest);
    if (sweeps.end == Sweeps::kUnderflow) sweeps = propagate<core::Algebra::kLogSum>(run, graph, fewest);
    if (sweeps.end == Sweeps::kStoppedEarly) break;
    answered = &graph;
    last = sweeps;
    if (sweeps.end == Sweeps::kStopped) break;
  }
  if (answered == nullptr) throw Error(MRF_STOPPED, "stopped");
  report_sums(run, *answered, last);
  if (answered == &run.plan.best()) return;
  run.limit_quality(MRF_UNCONVERGED);
  run.context.warn("The run was stopped early, so the answer is from the smallest clusters.");
}

}  // namespace mrf::belief_propagation
