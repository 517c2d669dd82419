#include "plugins/junction_tree/pass.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/parallel.h"

namespace mrf::junction_tree {

template <bool kLogs>
core::Outcome Pass<kLogs>::forward(const double* log_tables, const int32_t* evidence, double& log_measure) {
  evidence_ = evidence;
  log_scale_ = 0;
  const core::Outcome loaded = plan_.leaves->load(log_tables, evidence, kLogs, arena_, log_scale_);
  if (loaded != core::Outcome::kDone) return loaded;
  if (!kLogs) core::UnderflowWatch::begin();
  if (tangents_ != nullptr) tangents_->load(evidence);

  for (const Step& step : std::span(schedule_.steps).first(schedule_.forward_steps)) {
    if (step.kind == Step::kRoot) {
      log_scale_ += kLogs ? arena_[step.left] : std::log(arena_[step.left]);
    } else if (!contract(step)) {
      return underflowed() ? core::Outcome::kUnderflow : core::Outcome::kImpossible;
    }
  }
  log_measure = static_cast<double>(log_scale_);
  return underflowed() ? core::Outcome::kUnderflow : core::Outcome::kDone;
}

// Returns false if there is no use in going on: the result is all zero, or something has underflowed.
template <bool kLogs>
inline bool Pass<kLogs>::contract(const Step& step) {
  const core::Contraction& contraction = schedule_.contractions[step.index];
  const double* left = arena_ + step.left;
  const double* right = arena_ + step.right;
  double* result = arena_ + step.result;
  if (tangents_ != nullptr) tangents_->contract(step, workspace_);
  const double peak = step.kind == Step::kSum
                          ? contraction.run<core::algebra_for(kLogs, false)>(left, right, result, workspace_)
                          : contraction.run<core::algebra_for(kLogs, true)>(left, right, result, workspace_);
  // Within these bounds no product or sum overflows, and logs keep their precision.
  if (kLogs ? std::abs(peak) > 64 : peak < 0x1p-64 || peak > 0x1p128) {
    if (peak == (kLogs ? core::kLogZero : 0)) return false;
    rescale(step.result, contraction.result_size(), peak);
  }
  seconds_done_ += contraction.seconds();
  if (seconds_done_ > next_poll_) poll();
  return !doomed_;
}

// A power of two changes no digit.
template <bool kLogs>
void Pass<kLogs>::rescale(size_t start, size_t size, double peak) {
  const int exponent = kLogs ? 0 : std::max(std::ilogb(peak) - 32, -1000);
  const double factor = kLogs ? -peak : std::ldexp(1.0, -exponent);
  for (double* arena : {arena_, tangents_ != nullptr ? tangents_->tangent : nullptr}) {
    if (arena == nullptr) break;
    workspace_.for_each_range(size, [table = arena + start, factor](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) table[i] = kLogs ? table[i] + factor : table[i] * factor;
    });
  }
  log_scale_ += kLogs ? peak : exponent * std::numbers::ln2_v<long double>;
}

template <bool kLogs>
void Pass<kLogs>::poll() {
  next_poll_ = seconds_done_ + (kLogs ? 2e-4 : 1e-3);
  doomed_ = underflowed();
  workspace_.context.throw_if_stopped();
  workspace_.context.progress("elimination", std::min(seconds_done_ / (plan_.slices * schedule_.seconds), 1.0));
}

template <bool kLogs>
core::Outcome Pass<kLogs>::add_beliefs(mrf_outputs outputs, const core::BeliefSums& sums) {
  for (const Step& step : reverse_steps()) {
    if ((step.serves & outputs) == 0) continue;
    if (step.kind == Step::kBelief) {
      if (tangents_ != nullptr) tangents_->add_belief(step, evidence_);
      add_belief(step, sums);
    } else if (!contract(step)) {
      return core::Outcome::kUnderflow;  // Z is not zero, so nothing else makes a derivative so.
    }
  }
  if (sums.marginals != nullptr) plan_.leaves->add_fixed_marginals(evidence_, sums);
  return underflowed() ? core::Outcome::kUnderflow : core::Outcome::kDone;
}

template <bool kLogs>
inline void Pass<kLogs>::add_belief(const Step& step, const core::BeliefSums& sums) {
  const std::span table = plan_.leaves->graph().table_of(step.index, arena_);
  const double* derivative = arena_ + step.right;
  const std::span belief(arena_ + step.result, table.size());
  double total = 0;
  if constexpr (kLogs) {
    for (size_t i = 0; i < table.size(); ++i) belief[i] = table[i] + derivative[i];
    total = core::exp_shifted(belief, core::peak(belief), belief.data());
  } else {
    for (size_t i = 0; i < table.size(); ++i) belief[i] = table[i] * derivative[i];
    total = std::reduce(belief.begin(), belief.end());
  }
  plan_.leaves->add_belief(step.index, belief.data(), total, evidence_, sums);
}

template <bool kLogs>
void Pass<kLogs>::choose_best(int32_t* assignment) {
  std::fill_n(assignment, plan_.leaves->graph().variable_count, 0);
  for (const Step& step : reverse_steps()) {
    if (step.kind == Step::kChoose) {
      schedule_.choices.choose_best(step.index, children(step), assignment);
    } else {
      contract(step);
    }
  }
  plan_.leaves->restore_states(evidence_, assignment);
}

// Between one recomputed table and the next, each sample goes through all the choices.
template <bool kLogs>
void Pass<kLogs>::draw_samples(const Draws& draws) {
  const std::span steps = reverse_steps();
  for (auto first = steps.begin();;) {
    const auto end = std::find_if(first, steps.end(), [](const Step& step) { return step.kind != Step::kChoose; });
    if (end != first || end == steps.end()) draw_through({first, end}, end == steps.end(), draws);
    if (end == steps.end()) return;
    core::UnderflowWatch::begin();  // A draw may raise the flag, harmlessly, on whichever thread makes it.
    contract(*end);
    first = end + 1;
  }
}

template <bool kLogs>
void Pass<kLogs>::draw_through(std::span<const Step> steps, bool last, const Draws& draws) {
  constexpr size_t kChoicesPerTask = 4096;
  const size_t variable_count = plan_.leaves->graph().variable_count;
  const size_t grain = core::divide_up(kChoicesPerTask, steps.size() + 1);
  core::parallel_ranges(workspace_.context, draws.count, grain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    workspace_.context.throw_if_stopped();
    for (size_t row = begin; row < end; ++row) {
      const uint64_t number = draws.first + row;
      if (draws.share < 1 && uniform_at(draws.seed, number, ~draws.slice) >= draws.share) continue;
      int32_t* sample = draws.samples + row * variable_count;
      for (const Step& step : steps) {
        schedule_.choices.draw(step.index, children(step), uniform_at(draws.seed, number, step.index), sample);
      }
      if (last) plan_.leaves->restore_states(evidence_, sample);
    }
  });
}

template class Pass<false>;
template class Pass<true>;

}  // namespace mrf::junction_tree
