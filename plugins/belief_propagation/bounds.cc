// What weighted mini-buckets guarantee: bounds on log Z, on the best assignment, and on marginal MAP.
#include "plugins/belief_propagation/propagation.h"
#include "plugins/belief_propagation/run.h"

namespace mrf::belief_propagation {
namespace {

constexpr double kLogSlowdown = 4;  // A sweep of sums in logs against one in values.

// Sweeps until the bound stops falling, calling use(bound) while the messages are those that gave it, and ending if
// that returns true. Returns the bound that the messages are left with, or nothing if it was stopped.
template <core::Algebra kAlgebra, class Use>
std::optional<double> tighten(const Run& run, const JoinGraph& graph, double sweeps, double unit, const Use& use,
                              bool is_marginal_map = false) {
  const double log_scale = *run.load(true);
  Propagation<kAlgebra> propagation(graph, run.state.messages(), Weights::kShared, run.context);
  if (is_marginal_map) propagation.maximise_last_buckets();
  double before = HUGE_VAL;
  for (int sweep = 1; propagation.forward(); ++sweep) {
    const double bound = log_scale + propagation.log_z();
    if (use(bound) || graph.is_tree || sweep >= sweeps || std::abs(before - bound) < run.settings.tolerance * unit)
      return bound;
    if (run.settings.damping || bound > before) {
      propagation.set_damping(run.settings.damping.value_or((1 + propagation.damping()) / 2));
    }
    if (!run.settings.damping && propagation.damping() > 0.95) return bound;
    before = bound;
    run.context.progress("tightening the bound", sweep / sweeps);
    if (!propagation.backward()) break;
  }
  if (propagation.contradiction()) throw_impossible();
  return std::nullopt;
}

double sweeps_within(const Run& run, double seconds, double sweep_seconds) {
  return run.settings.max_sweeps.value_or(std::clamp(seconds / sweep_seconds, 1.0, 100.0));
}

// A standard error knows nothing of a mode that no sample has hit. No weight exceeds the bound, so such a mode holds at
// most a few times the bound over the count. Where that is not small, Bethe's estimate must give no hint of one.
// Logs are relative to the bound.
bool is_credible(const SampledZ& sampled, double bethe) {
  return sampled.effective_samples >= 100 &&
         (sampled.count * std::exp(sampled.log_mean) > 30 || std::abs(bethe - sampled.log_mean) < 1);
}

}  // namespace

void bound_log_z(const Run& run) {
  mrf_answer& answer = run.answer;
  double least = HUGE_VAL;
  std::optional<double> bound;
  for (const JoinGraph& graph : run.plan.graphs) {
    const double seconds = (&graph == &run.plan.best() ? 0.25 : 0.02) * run.plan.run_seconds;
    bound = tighten<core::Algebra::kLogSum>(run, graph, sweeps_within(run, seconds, kLogSlowdown * graph.sweep_seconds),
                                            1, [&](double found) {
                                              least = std::min(least, found);
                                              return false;
                                            });
  }
  if (least == HUGE_VAL) return;
  answer.outputs |= MRF_LOG_Z_UPPER_BOUND;
  answer.log_z_upper_bound = least + tie_margin(least);

  const JoinGraph& graph = run.plan.best();
  const double samples = run.settings.importance_samples.value_or(
      std::min(0.05 * run.plan.run_seconds / MiniBucketHeuristic::seconds(graph), 1e5));
  const SampledZ sampled = bound ? run.state.sampler->run(graph, run.state.messages(), static_cast<uint64_t>(samples),
                                                          run.query.seed, run.context)
                                 : SampledZ();
  run.context.diagnose("bethe_log_z", answer.log_z);
  run.context.diagnose("effective_sample_size", sampled.effective_samples);
  if (bound && is_credible(sampled, answer.log_z - *bound)) {
    answer.outputs |= MRF_LOG_Z_ERROR;
    answer.log_z = *bound + sampled.log_mean;
    answer.log_z_error = sampled.standard_error;
  } else if (samples >= 1) {
    run.context.warn(
        "The importance samples were too uneven to trust, so log Z is Bethe's estimate, and has no standard error.");
  }
  answer.log_z = std::min(answer.log_z, least);
  if (sampled.best_log_measure == core::kLogZero) return;
  answer.outputs |= MRF_LOG_Z_LOWER_BOUND;
  answer.log_z_lower_bound = *bound + sampled.best_log_measure - tie_margin(*bound);
  answer.log_z = std::max(answer.log_z, answer.log_z_lower_bound);
}

std::optional<double> bound_marginal_best(const Run& run, int32_t* assignment) {
  std::optional<double> least;
  for (const JoinGraph& graph : run.plan.graphs) {
    const double seconds = (&graph == &run.plan.best() ? 0.8 : 0.1) * run.plan.run_seconds;
    const auto use = [&](double found) {
      if (least && found >= *least && !graph.is_tree) return false;
      least = found;
      std::fill_n(assignment, run.leaves.graph().variable_count, 0);
      MiniBucketHeuristic(graph, run.state.messages()).descend(assignment);
      run.leaves.restore_states(run.query.evidence, assignment);
      return false;
    };
    const double sweeps = sweeps_within(run, seconds, kLogSlowdown * graph.sweep_seconds);
    if (!tighten<core::Algebra::kLogSum>(run, graph, sweeps, 1, use, true)) break;
  }
  return least;
}

void find_best(const Run& run) {
  Incumbent& incumbent = *run.state.incumbent;
  core::Random random(run.query.seed);
  incumbent.reset(run.query);
  double least = HUGE_VAL;
  bool proved = false;
  for (const JoinGraph& graph : run.plan.graphs) {
    const double seconds = (&graph == &run.plan.best() ? 0.35 : 0.02) * run.plan.run_seconds;
    const auto buckets = static_cast<double>(graph.buckets.size());
    const auto search = [&](double bound, double descents) {
      least = std::min(least, bound);
      proved = run.state.search->run({graph, run.state.messages(), bound, run.query.evidence, incumbent},
                                     descents * (buckets + 1), run.context);
      return proved |= incumbent.log_measure() + tie_margin(least, incumbent.unit()) >= least;
    };
    const auto bound =
        tighten<core::Algebra::kMaxSum>(run, graph, sweeps_within(run, seconds, graph.sweep_seconds), incumbent.unit(),
                                        [&](double found) { return search(found, 4); });
    if (!bound || proved) break;
    for (int round = 0; round < 100 && !run.context.should_stop(); ++round) {
      incumbent.perturb(
          static_cast<uint64_t>(std::min(buckets, 1e-4 * seconds * buckets / MiniBucketHeuristic::seconds(graph))),
          random);
    }
    if (search(*bound, std::max(4.0, 2 * seconds / MiniBucketHeuristic::seconds(graph)))) break;
  }

  if (incumbent.log_measure() == core::kLogZero) {
    if (proved) throw_impossible();
    run.context.throw_if_stopped();
    throw Error(MRF_FAILED, kNoAssignment);
  }
  mrf_answer& answer = run.answer;
  answer.outputs |= MRF_BEST;
  answer.best_count = 1;
  answer.best_log_measures[0] = incumbent.log_measure();
  std::copy(incumbent.assignment().begin(), incumbent.assignment().end(), answer.best);
  run.context.diagnose("cluster_size", static_cast<double>(run.plan.best().largest));
  run.limit_quality(proved ? MRF_EXACT : MRF_UNCONVERGED);
  if (proved) return;
  run.context.warn(kUnproved);
  if (least == HUGE_VAL) return;
  answer.outputs |= MRF_BEST_UPPER_BOUND;
  answer.best_upper_bound = least + tie_margin(least, incumbent.unit());
}

}  // namespace mrf::belief_propagation
