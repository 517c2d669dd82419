#include "plugins/gibbs/unseen.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "plugins/gibbs/coupling.h"

namespace mrf::gibbs {

void UnseenStates::list(const Target& target, const Starts& starts, const ChainStatistics& statistics) {
  unseen_.clear();
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    if (target.observes(variable)) continue;
    const std::span<const double> visits = graph_.states_of(variable, statistics.visits.data());
    for (uint32_t state = 0; state < visits.size(); ++state) {
      if (visits[state] == 0 && !starts.plainly_forbids(variable, state)) unseen_.push_back({{variable, state}});
    }
  }
}

// Fills the logs of the variables that have an unseen state.
void UnseenStates::find_single_conditionals(const Target& target) {
  for (size_t i = 0; i < unseen_.size(); ++i) {
    if (i > 0 && unseen_[i].variable == unseen_[i - 1].variable) continue;
    const std::span<double> logs = graph_.states_of(unseen_[i].variable, logs_.data());
    const auto state_of = [&](uint32_t other) { return assignment_[other]; };
    conditional_logs(graph_, program_.incidence, target, unseen_[i].variable, state_of, logs);
    const double total = std::accumulate(logs.begin(), logs.end(), core::kLogZero, core::log_add);
    for (double& log : logs) log -= total;
  }
}

// Returns the number of chains that it looked at.
uint32_t UnseenStates::evaluate_conditionals(const Target& target, const Chains& chains) {
  const bool in_blocks = program_.strongest_coupling >= kNearlyDeterministic && program_.sizes.blockings > 0;
  const std::span<const Schedule> schedules = in_blocks ? program_.block_schedules() : std::span<const Schedule>();
  if (in_blocks && !scratch_) scratch_.emplace(graph_, schedules);
  assignment_.resize(graph_.variable_count);
  logs_.resize(graph_.state_total());
  const TemperedTables tempered{.logs = target.log_tables};
  const uint32_t looked_at = std::min(chains.count(), 4U);
  for (uint32_t chain = 0; chain < looked_at; ++chain) {
    chains.get(chain, assignment_.data());
    if (in_blocks) {
      const BlockSweep sweep{graph_, schedules[chain % schedules.size()], tempered, target.evidence, *scratch_};
      sweep.log_marginals(assignment_.data(), logs_.data());
    } else {
      find_single_conditionals(target);
    }
    for (Unseen& one : unseen_) {
      const double log = graph_.states_of(one.variable, logs_.data())[one.state];
      one.least_log = std::min(one.least_log, log);
      one.log_sum = core::log_add(one.log_sum, log);
    }
  }
  return looked_at;
}

std::optional<MissedState> UnseenStates::find_missed(Context context, const Target& target, const Chains& chains,
                                                     Starts& starts, ChainStatistics& statistics) {
  constexpr double kVisitsToExpect = 30;  // Chains that mix do not miss so many by chance.
  list(target, starts, statistics);
  if (unseen_.empty()) return std::nullopt;
  const uint32_t looked_at = evaluate_conditionals(target, chains);

  std::optional<MissedState> missed;
  int64_t effort = 10'000'000;
  for (const Unseen& one : unseen_) {
    if (one.log_sum == core::kLogZero) {
      if (!missed && starts.may_hold(context, one.variable, one.state, assignment_.data(), effort)) missed = one;
    } else if (std::exp(one.least_log) * statistics.draws > kVisitsToExpect) {
      if (!missed) missed = one;
    } else {
      // As if it had all been seen in one segment, which makes its standard error as large as itself.
      const double visits = std::min(std::exp(one.log_sum) / looked_at * statistics.draws, 0.25);
      graph_.states_of(one.variable, statistics.visits.data())[one.state] = visits;
      graph_.states_of(one.variable, statistics.squares.data())[one.state] =
          visits * visits * statistics.segments / statistics.draws;
    }
  }
  return missed;
}

}  // namespace mrf::gibbs
