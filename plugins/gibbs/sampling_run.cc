#include "plugins/gibbs/sampling_run.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "plugins/gibbs/averages.h"

namespace mrf::gibbs {
namespace {

constexpr uint64_t kShortestPilot = 128;
constexpr double kPilotRHat = 1.2;    // Looser than a result's, since a pilot is short.
constexpr double kTestSeconds = 0.1;  // Where sweeps are slow, the first test of the chains is cut to this.

// Over all chains. With fewer, a standard error would itself be too uncertain.
constexpr uint32_t kLeastSegments = 32;

uint64_t whole_sweeps(double sweeps) { return static_cast<uint64_t>(std::clamp<double>(sweeps, 1, kMostSweeps)); }

}  // namespace

SamplingRun::SamplingRun(Context context, const Program& program, const Target& target, Ensemble& ensemble,
                         Starts& starts, ChainStatistics& statistics, UnseenStates& unseen, double seconds)
    : context_(context),
      program_(program),
      settings_(program.settings),
      target_(target),
      ensemble_(ensemble),
      continuation_(ensemble.continuation),
      starts_(starts),
      statistics_(statistics),
      unseen_(unseen),
      seconds_(seconds) {}

bool SamplingRun::answer(const mrf_query& query, bool continues, mrf_answer& answer) {
  const bool training = is_training_step(program_.problem, query.outputs);
  if (continues) {
    ensemble_.resume(context_, target_, starts_);
  } else {
    burn_in(ensemble_.begin(context_, target_, starts_, query.start, seconds_ / 2), training);
  }
  bool converged = continuation_.mixing;
  if (training) {
    converged = take_training_step(answer);
  } else if ((query.outputs & kAverages) != 0 || continuation_.runs == 0) {
    const double seconds_to_draw = seconds_ / 2;
    const Convergence convergence = average_until_precise(query.outputs, answer);
    convergence.report(context_, settings_, ensemble_.ladder().size());
    converged = convergence.passed();
    continuation_.mixing = converged;
    // Chains that do not mix gain too little from thinning to risk the time limit for it.
    const double rounds = std::ceil(static_cast<double>(query.sample_count + 1) / chains().count());
    const uint64_t most =
        convergence.mixed() ? kMostSweeps : whole_sweeps(seconds_to_draw / rounds / chains().sweep_seconds(0));
    continuation_.thin = settings_.thin.value_or(std::min(convergence.sweeps_between_samples(), most));
  } else if (!converged) {
    context_.warn(kNotMixing);
  }
  ++continuation_.runs;
  if ((query.outputs & MRF_SAMPLES) != 0) draw_samples(query.sample_count, answer.samples);
  return converged;
}

double SamplingRun::kept_sweep_seconds(mrf_outputs kept, uint64_t thin) {
  return chains().sweep_seconds(kept) + chains().sweep_seconds(0) * static_cast<double>(thin - 1);
}

double SamplingRun::affordable_sweeps(mrf_outputs kept, uint64_t thin) {
  return std::max(seconds_, 0.0) / kept_sweep_seconds(kept, thin);
}

// The longest pilot. Lanes are so fast that they are worth waiting for.
uint64_t SamplingRun::longest_pilot() const { return continuation_.method == Method::kInLanes ? 2048 : 512; }

// Returns the kept sweeps that it made: at least one, and all unless it was stopped.
uint64_t SamplingRun::advance(uint64_t sweeps, uint64_t thin, mrf_outputs kept, const char* stage) {
  chains().seed(continuation_.random);
  const uint64_t done = advance_in_slices(sweeps, thin, kept, stage);
  seconds_ -= kept_sweep_seconds(kept, thin) * static_cast<double>(done);
  return done;
}

// Between slices it asks whether to stop. Their length follows the threads and the clock, so nothing else may depend on
// it.
uint64_t SamplingRun::advance_in_slices(uint64_t sweeps, uint64_t thin, mrf_outputs kept, const char* stage) {
  using Clock = std::chrono::steady_clock;
  const double slice_seconds = 8e-3 * context_.threads();
  const double guess = kept_sweep_seconds(kept, thin);
  uint64_t done = 0;
  while (done < sweeps && (done == 0 || !stopped_)) {
    const double each = guess * slowdown_;
    uint64_t slice = whole_sweeps(slice_seconds / each);
    if (continuation_.method == Method::kInLanes && thin == 1 && each < 2 * slice_seconds) {
      slice = core::round_up(slice, kWaveSweeps);
    }
    if (!std::exchange(is_timed_, true) && guess > 1e-5) slice = 1;
    const uint64_t count = std::min(slice, sweeps - done);
    if (thin > 1 && each > slice_seconds) {
      advance_in_slices(thin - 1, 1, 0, stage);
      chains().advance(context_, 1, 1, kept);
    } else {
      const Clock::time_point start = Clock::now();
      chains().advance(context_, count, thin, kept);
      const double taken = std::chrono::duration<double>(Clock::now() - start).count();
      slowdown_ = std::max(1.0, taken / (guess * static_cast<double>(count)) / 4);
    }
    done += count;
    if (sweeps > slice) context_.progress(stage, static_cast<double>(done) / static_cast<double>(sweeps));
    stopped_ = context_.should_stop();
  }
  return done;
}

// Starts the statistics afresh.
void SamplingRun::measure(uint64_t sweeps, uint64_t thin, mrf_outputs kept, uint32_t least_segments,
                          const char* stage) {
  const uint64_t for_each_chain = least_segments == 1 ? 1 : std::max<uint64_t>(2, least_segments / chains().count());
  const uint64_t segments = std::min(sweeps, for_each_chain);
  statistics_.clear();
  for (uint64_t segment = 0; segment < segments && (segment == 0 || !stopped_); ++segment) {
    const uint64_t length = advance((sweeps + segment) / segments, thin, kept, stage);
    chains().end_segment(context_, length, kept, statistics_);
    statistics_.draws += static_cast<double>(length) * chains().count();
    statistics_.segments += chains().count();
  }
}

Convergence SamplingRun::check_convergence() {
  Convergence convergence{diagnose(program_.graph, target_, statistics_)};
  if (!stopped_) convergence.missed = unseen_.find_missed(context_, target_, chains(), starts_, statistics_);
  convergence.chains = chains().count();
  convergence.sweeps = statistics_.draws / chains().count();
  convergence.stopped = stopped_;
  return convergence;
}

// Whether the chains seem to mix. Those that began together, or are few, prove nothing by agreeing while they stand
// still.
bool SamplingRun::pilot(uint64_t sweeps, bool dispersed) {
  measure(sweeps, 1, MRF_MARGINALS, 8, "burn-in");
  const Convergence convergence = check_convergence();
  const bool unproven = (!dispersed || chains().count() < 4) && convergence.constant_share > 0.5;
  return convergence.r_hat < kPilotRHat && !convergence.missed && !unproven;
}

// The burn-in is also the trial of each method. Unless its length is given, it grows until the chains agree.
void SamplingRun::burn_in(bool dispersed, bool training) {
  if (training) {
    if (const uint64_t sweeps = settings_.burn_in.value_or(4 * kStepSweeps); sweeps > 0)
      advance(sweeps, 1, 0, "burn-in");
    return;
  }
  for (bool mixing = false; !mixing && !stopped_;) {
    double longest = std::min<double>(longest_pilot(), affordable_sweeps(MRF_MARGINALS, 1) / 8);
    if (!settings_.sweeps && !settings_.burn_in && longest < 0.5) return;  // The time is for a few sweeps at most.
    if (settings_.sweeps) longest = std::clamp<double>(*settings_.sweeps / 2.0, kShortestPilot, longest_pilot());
    const uint64_t first = settings_.burn_in ? *settings_.burn_in / 2 : std::min(kShortestPilot, whole_sweeps(longest));
    const uint64_t second = settings_.burn_in ? *settings_.burn_in - first : first;
    if (second < kShortestPilot) {
      if (second > 0) advance(first + second, 1, 0, "burn-in");
      return;
    }
    advance(first, 1, 0, "burn-in");
    if (stopped_) return;
    mixing = pilot(second, dispersed);
    for (uint64_t sweeps = 4 * second; !mixing && !stopped_ && !settings_.burn_in && sweeps <= longest; sweeps *= 4) {
      mixing = pilot(sweeps, dispersed);
    }
    if (!mixing && (stopped_ || !ensemble_.escalate(context_, target_, seconds_))) return;
  }
}

// Each round stands alone, with those before it as further burn-in, and is as long as the last one shows to be needed.
// For samples alone the rounds only test the chains, and leave most of the time for drawing.
Convergence SamplingRun::average_until_precise(mrf_outputs outputs, mrf_answer& answer) {
  const mrf_outputs kept = (outputs & kAverages) | MRF_MARGINALS;
  const bool only_testing = (outputs & kAverages) == 0;
  const uint64_t thin = only_testing ? 1 : settings_.thin.value_or(1);
  if (only_testing) seconds_ /= 4;
  const auto first_round = [&] {
    const double brief =
        only_testing ? std::max(2.0 * kShortestPilot, kTestSeconds / kept_sweep_seconds(kept, thin)) : HUGE_VAL;
    return std::min({32768.0 / chains().count() + 128, affordable_sweeps(kept, thin) / 4, brief});
  };
  Convergence best;
  for (double sweeps = settings_.sweeps ? *settings_.sweeps : first_round();;) {
    measure(whole_sweeps(sweeps), thin, kept, kLeastSegments, "sampling");
    if (stopped_ && statistics_.draws < best.sweeps * best.chains) {
      best.stopped = true;
      return best;
    }
    best = check_convergence();
    if (!settings_.sweeps && !only_testing) best.require_error(settings_.probability_error, kept != MRF_MARGINALS);
    write_averages(program_.graph, target_, statistics_, outputs, answer);
    if (best.passed() || stopped_ || settings_.sweeps) return best;

    const bool hopeless = !best.mixed() && sweeps >= 8.0 * longest_pilot();
    if (hopeless && ensemble_.escalate(context_, target_, seconds_)) {
      advance(kShortestPilot, 1, 0, "burn-in");
      sweeps = first_round();
      continue;
    }
    const double affordable = std::min<double>(affordable_sweeps(kept, thin), kMostSweeps);
    if (affordable < 1.2 * sweeps || affordable < 2) return best;
    sweeps *= best.mixed() ? std::clamp(1.3 * best.shortfall, 1.5, 64.0) : 4;
    if (2.5 * sweeps > affordable) sweeps = affordable;
  }
}

// A step is too short to test the chains, so now and then one is made long enough. Its result stands until the next.
bool SamplingRun::take_training_step(mrf_answer& answer) {
  constexpr uint64_t kStepsBetweenTests = 128;
  const uint64_t thin = settings_.thin.value_or(1);
  const uint64_t sweeps = settings_.sweeps.value_or(
      std::clamp(whole_sweeps(affordable_sweeps(MRF_COUNTS, thin)), uint64_t{2}, kStepSweeps));
  if (continuation_.runs % kStepsBetweenTests == 0) {
    measure(std::max(sweeps, 2 * kShortestPilot), thin, MRF_COUNTS | MRF_MARGINALS, 8, "sampling");
    const Convergence convergence = check_convergence();
    continuation_.mixing = convergence.r_hat < kPilotRHat && !convergence.missed;
  } else {
    measure(sweeps, thin, MRF_COUNTS, 1, "sampling");
  }
  write_averages(program_.graph, target_, statistics_, MRF_COUNTS, answer);
  if (stopped_ || !continuation_.mixing) context_.warn(stopped_ ? kStoppedEarly : kNotMixing);
  return !stopped_ && continuation_.mixing;
}

// The chains take turns, and all move on when each has given one. So batches join up into the same stream of samples.
void SamplingRun::draw_samples(uint64_t count, int32_t* samples) {
  for (uint64_t row = 0; row < count; ++row) {
    if (continuation_.next_chain == 0 && advance(continuation_.thin, 1, 0, "sampling") < continuation_.thin)
      context_.throw_if_stopped();
    chains().get(continuation_.next_chain, samples + row * program_.graph.variable_count);
    continuation_.next_chain = (continuation_.next_chain + 1) % chains().count();
    if (continuation_.next_chain == 0 && row + 1 < count) context_.throw_if_stopped();
  }
}

}  // namespace mrf::gibbs
