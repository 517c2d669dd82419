#include "plugins/gibbs/search.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/graph/table_scale.h"
#include "plugins/gibbs/block_chains.h"
#include "plugins/gibbs/lane_chains.h"

namespace mrf::gibbs {

Search::Search(const Program& program, uint32_t threads)
    : program_(program),
      graph_(program.graph),
      replicas_(program.sizes.searches_in_lanes ? make_lane_chains(program, threads)
                                                : std::make_unique<BlockChains>(program, threads)),
      assignment_(graph_.variable_count) {}

// False if it was told to stop.
bool Search::sweep_at(Context context, const Target& annealed, uint64_t sweeps) {
  constexpr double kSliceSeconds = 2e-3;
  replicas_->set_target(context, annealed);
  const auto slice = static_cast<uint64_t>(kSliceSeconds / replicas_->sweep_seconds(0)) + 1;
  for (uint64_t done = 0; done < sweeps; done += slice) {
    replicas_->advance(context, std::min(slice, sweeps - done), 1, 0);
    if (context.should_stop()) return false;
  }
  return true;
}

// A large model's log measure varies little, so one replica tells enough.
Cooling Search::trace_cooling(Context context, Target annealed, uint64_t sweeps) {
  const uint32_t measured = std::clamp(2000 / (graph_.variable_count + 1), 1U, replicas_->count());
  double pull = 1;  // On one variable, at most.
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    double squares = 0;
    for (const uint32_t factor : program_.incidence.factors_of(variable))
      squares += std::pow(graph_.factor_weight(factor), 2);
    pull = std::max(pull, shifted_.widest_range() * std::sqrt(squares));
  }
  return {0.1 / pull, 1, [&](double beta) {
            annealed.beta = beta;
            if (!sweep_at(context, annealed, sweeps)) return std::nan("");
            double sum = 0;
            for (uint32_t replica = 0; replica < measured; ++replica) {
              replicas_->get(replica, assignment_.data());
              sum += graph_.log_measure(annealed.log_tables, assignment_.data());
            }
            return sum / measured;
          }};
}

// The better half of the replicas take the places of the worse.
void Search::resample(const double* log_tables) {
  ranking_.clear();
  for (uint32_t replica = 0; replica < replicas_->count(); ++replica) {
    replicas_->get(replica, assignment_.data());
    ranking_.emplace_back(graph_.log_measure(log_tables, assignment_.data()), replica);
  }
  std::ranges::sort(ranking_);
  for (size_t rank = 0; rank < ranking_.size() / 2; ++rank) {
    replicas_->get(ranking_[ranking_.size() - 1 - rank].second, assignment_.data());
    replicas_->put(ranking_[rank].second, assignment_.data());
  }
}

// A change of temperature costs about as much as some sweeps. A run that is stopped is quenched, unless that is slow.
void Search::anneal(Context context, Target annealed, const Cooling& cooling, uint64_t sweeps, bool resamples) {
  constexpr uint64_t kResamplings = 7;
  const uint64_t levels = std::min(sweeps, std::clamp<uint64_t>(sweeps / 64, 16, 256));
  for (uint64_t level = 0; level < levels; ++level) {
    if (resamples && level > 0 && level % (levels / (kResamplings + 1)) == 0) resample(annealed.log_tables);
    annealed.beta = cooling.beta_at(static_cast<double>(level + 1) / static_cast<double>(levels));
    if (sweep_at(context, annealed, (sweeps + level) / levels)) continue;
    annealed.beta = cooling.beta_at(1);
    if (replicas_->sweep_seconds(0) < 0.01) sweep_at(context, annealed, 4);
    return;
  }
}

// Maximises block by block until that gains nothing, or it is stopped.
void Search::climb(Context context, int32_t* assignment) {
  if (program_.sizes.blockings == 0 || context.should_stop()) return;
  const std::span<const Schedule> schedules = program_.schedules();
  if (!scratch_) scratch_.emplace(graph_, schedules);
  const TemperedTables exact{.logs = target_.log_tables};
  for (double reached = core::kLogZero; !context.should_stop();) {
    for (const Schedule& schedule : schedules) {
      BlockSweep{graph_, schedule, exact, target_.evidence, *scratch_}.maximise(assignment);
    }
    const double now = graph_.log_measure(target_.log_tables, assignment);
    if (!(now > reached)) return;
    reached = now;
  }
}

// A climb costs as much as a hundred sweeps in lanes, so there only a replica that beats the best makes one.
void Search::judge_replicas(Context context, mrf_answer& answer) {
  double& best = answer.best_log_measures[0];
  const auto log_measure = [&] { return graph_.log_measure(target_.log_tables, assignment_.data()); };
  const auto tolerance = [&] { return 1e-9 * unit_ + 1e-12 * std::abs(best); };
  for (uint32_t replica = 0; replica < replicas_->count(); ++replica) {
    if (replica > 0 && log_measure_seconds(graph_) > 1e-3 && context.should_stop()) return;
    replicas_->get(replica, assignment_.data());
    double found = log_measure();
    if (!program_.sizes.searches_in_lanes || found > best + tolerance()) {
      climb(context, assignment_.data());
      found = log_measure();
    }
    if (found > best + tolerance()) {
      best = found;
      std::ranges::copy(assignment_, answer.best);
      agreeing_ = 0;
    }
    agreeing_ += found >= best - tolerance() ? 1 : 0;
  }
}

// Rounds grow fourfold, up to a share of the time. It has converged when one finds nothing better, and a good part of
// the replicas find the best again. The longest rounds give up their replicas' independence, and with it that test, for
// a better result. Soft zeros let replicas pass anywhere but may leave them on one, so where there are
// zeros each round is run with both kinds.
bool Search::find_best(Context context, const Target& target, Starts& starts, const int32_t* start, double seconds,
                       core::Random& random, mrf_answer& answer) {
  constexpr double kLongRound = 256;
  target_ = target;
  unit_ = core::typical_range(graph_, target.log_tables) / 2;
  shifted_.assign(graph_, target.log_tables, unit_);
  const std::array all_tables = {shifted_.hard(), shifted_.soft()};
  const std::span tables = std::span(all_tables).first(shifted_.has_zeros() ? 2 : 1);

  answer.outputs |= MRF_BEST;
  answer.best_count = 1;
  const size_t width = graph_.variable_count;
  starts_.clear();
  starts.place(context, start, replicas_->count(), seconds / 2, random, [&](uint32_t replica, const int32_t* states) {
    if (replica == 0) std::copy_n(states, width, answer.best);
    if (shifted_.has_zeros()) starts_.insert(starts_.end(), states, states + width);
    replicas_->put(replica, states);
  });
  const double& best = answer.best_log_measures[0] = graph_.log_measure(target.log_tables, answer.best);
  if (!program_.sizes.searches_in_lanes || start != nullptr) judge_replicas(context, answer);
  replicas_->seed(random);
  const double affordable = seconds / (replicas_->sweep_seconds(0) * static_cast<double>(tables.size()));
  const auto settling = static_cast<uint64_t>(std::clamp(affordable / 200, 1.0, 4.0));
  const Cooling cooling = trace_cooling(context, {shifted_.soft(), target.evidence, 1, true}, settling);
  judge_replicas(context, answer);

  const std::optional<uint64_t> given = program_.settings.sweeps;
  const bool has_time_limit = std::isfinite(context.seconds_left());
  const double longest = std::clamp<double>(0.45 * affordable, 16, kMostSweeps);
  double left = affordable;
  for (double sweeps = given.value_or(std::min(64.0, longest)); !context.should_stop();) {
    const double before = best;
    const bool resamples = !given && sweeps == longest && sweeps >= kLongRound;
    agreeing_ = 0;
    for (const double* kind : tables) {
      for (uint32_t replica = 0; !starts_.empty() && replica < replicas_->count(); ++replica) {
        replicas_->put(replica, &starts_[replica * width]);
      }
      anneal(context, {kind, target.evidence, 1, true, true}, cooling, static_cast<uint64_t>(sweeps), resamples);
      judge_replicas(context, answer);
    }
    context.diagnose("annealing_sweeps", std::floor(sweeps));
    const bool agree = !resamples && agreeing_ >= std::max(replicas_->count() / 4, std::min(replicas_->count(), 4U));
    if (agree && !context.should_stop() && (given || (sweeps >= kLongRound && best == before))) return true;
    left -= sweeps;
    sweeps = 16 * sweeps > longest && sweeps >= std::min(kLongRound, longest) ? longest : std::min(4 * sweeps, longest);
    if (given || (!has_time_limit && left < sweeps / 2)) break;
    context.progress("annealing", std::clamp(1 - left / affordable, 0.0, 1.0));
  }
  context.warn(
      "Separate runs of annealing ended at different assignments, so a better one may exist; give a longer "
      "time limit or more sweeps.");
  return false;
}

}  // namespace mrf::gibbs
