#include "plugins/belief_propagation/propagation.h"

#include <algorithm>
#include <numeric>

#include "core/parallel.h"

namespace mrf::belief_propagation {
namespace {

using core::Algebra;

constexpr double kSecondsBetweenChecks = 1e-3;
constexpr double kSecondsOfGrace = 0.2;  // For reading the answer out after a cancellation.

}  // namespace

template <Algebra kAlgebra>
Propagation<kAlgebra>::Propagation(const JoinGraph& graph, Messages messages, Weights weights, plugin::Context context)
    : graph_(graph), sweep_{graph, messages, weights}, context_(context) {
  // Fresh pages are slow to touch, so even this may have to stop.
  core::parallel_ranges(context, graph.messages_end - graph.messages_start, 1 << 18,
                        [&](size_t begin, size_t end, uint32_t) {
                          if (begin > 0 && (stopped_ || context.should_stop())) return void(stopped_ = true);
                          std::fill_n(messages.arena + graph.messages_start + begin, end - begin,
                                      MessageArithmetic<core::in_logs(kAlgebra)>::kOne);
                        });
}

template <Algebra kAlgebra>
core::Workspace Propagation<kAlgebra>::workspace_of(uint32_t worker, core::ScratchSize size) const {
  double* const scratch = sweep_.messages.arena + graph_.kernel_start(context_.threads()) + worker * size.total(1);
  return {.context = context_, .scratch = scratch, .size = size, .interruptible = false};
}

template <Algebra kAlgebra>
template <bool kReverse>
void Propagation<kAlgebra>::update_range(size_t begin, size_t end, uint32_t worker, core::ScratchSize size) {
  core::Workspace workspace = workspace_of(worker, size);
  core::UnderflowWatch::begin();
  double seconds = 0;
  for (size_t step = begin; step < end && !ended(); ++step) {
    const uint32_t index = graph_.schedule[kReverse ? begin + end - 1 - step : step];
    double* const scratch = sweep_.messages.arena + graph_.scratch_start(worker);
    const auto pass = [](auto update) { kReverse ? update.backward() : update.forward(); };
    if (kAlgebra == Algebra::kLogSum && index >= summed_buckets_) {
      pass(BucketUpdate<Algebra::kMaxSum>(sweep_, index, scratch, workspace));
    } else {
      pass(BucketUpdate<kAlgebra>(sweep_, index, scratch, workspace));
    }
    if (seconds += graph_.buckets[index].seconds; seconds > kSecondsBetweenChecks) {
      seconds = 0;
      if (context_.should_stop()) stopped_ = true;
    }
  }
  if (!core::in_logs(kAlgebra) && workspace.underflow.check()) underflowed_ = true;
}

template <Algebra kAlgebra>
template <bool kReverse>
bool Propagation<kAlgebra>::sweep() {
  for (size_t step = 0; step < graph_.stages.size() && !ended(); ++step) {
    const Stage& stage = graph_.stages[kReverse ? graph_.stages.size() - 1 - step : step];
    if (stage.grain == 0) {
      update_range<kReverse>(stage.begin, stage.end, 0, graph_.kernel_scratch);
      continue;
    }
    core::parallel_ranges(
        context_, stage.end - stage.begin, stage.grain, [&](size_t begin, size_t end, uint32_t worker) {
          update_range<kReverse>(stage.begin + begin, stage.begin + end, worker, graph_.small_kernel_scratch);
        });
    if (context_.should_stop()) stopped_ = true;
  }
  sweep_.first = false;
  return !ended();
}

template <Algebra kAlgebra>
bool Propagation<kAlgebra>::forward() {
  return sweep<false>();
}

template <Algebra kAlgebra>
bool Propagation<kAlgebra>::backward() {
  return sweep<true>();
}

// Factors that share a table add to the same counts, so the buckets take turns.
template <Algebra kAlgebra>
void Propagation<kAlgebra>::write_beliefs(const BeliefOutputs& destination) {
  core::Workspace workspace = workspace_of(0, graph_.kernel_scratch);
  core::UnderflowWatch::begin();
  double seconds = 0;
  for (uint32_t index = 0; index < graph_.buckets.size() && !sweep_.contradiction; ++index) {
    BucketUpdate<kAlgebra> update(sweep_, index, sweep_.messages.arena + graph_.scratch_start(0), workspace);
    if (update.write_beliefs(destination)) seconds += graph_.buckets[index].seconds / 2;
    if (seconds < kSecondsOfGrace) continue;
    seconds -= kSecondsBetweenChecks;
    if (context_.should_stop() && context_.seconds_left() > 0) throw Error(MRF_STOPPED, "stopped");
  }
  if (!core::in_logs(kAlgebra) && workspace.underflow.check()) underflowed_ = true;
}

template <Algebra kAlgebra>
double Propagation<kAlgebra>::log_z() const {
  const auto constants = sweep_.messages.constants.first(graph_.buckets.size());
  return static_cast<double>(std::accumulate(constants.begin(), constants.end(), 0.0L));
}

template <Algebra kAlgebra>
double Propagation<kAlgebra>::residual() const {
  const auto residuals = sweep_.messages.residuals.first(graph_.buckets.size());
  return std::accumulate(residuals.begin(), residuals.end(), 0.0, [](double a, double b) { return std::max(a, b); });
}

template class Propagation<Algebra::kSumProduct>;
template class Propagation<Algebra::kLogSum>;
template class Propagation<Algebra::kMaxSum>;

}  // namespace mrf::belief_propagation
