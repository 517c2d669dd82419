#include "plugins/gibbs/starts.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/log_space.h"

namespace mrf::gibbs {
namespace {

constexpr double kEffortPerSecond = 1e8;

// A search is never denied the effort to pass through the model a few times.
int64_t effort_for(const Graph& graph, double seconds) {
  const double least = 1e7 + 100.0 * static_cast<double>(graph.entry_total() + graph.scope_starts[graph.factor_count]);
  return static_cast<int64_t>(std::clamp(seconds * kEffortPerSecond, least, 1e18));
}

}  // namespace

Starts::Starts(const Program& program)
    : graph_(program.graph),
      incidence_(program.incidence),
      search_(program.graph, program.incidence),
      preferred_states_(graph_.variable_count),
      assignment_(preferred_states_),
      attempt_(preferred_states_),
      by_degree_(graph_.variable_count) {
  std::iota(by_degree_.begin(), by_degree_.end(), 0);
  std::ranges::stable_sort(by_degree_, std::greater(),
                           [&](uint32_t variable) { return incidence_.factors_of(variable).size(); });
}

void Starts::set_target(const Target& target) {
  target_ = target;
  const double* const end = target.log_tables + graph_.entry_total();
  has_zeros_ = std::find(target.log_tables, end, core::kLogZero) != end;
  if (has_zeros_ && !search_.reset(target)) throw_impossible();
}

void Starts::check(const int32_t* start) const {
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    if (start[variable] < 0 || static_cast<uint32_t>(start[variable]) >= graph_.cardinalities[variable]) {
      throw Error(MRF_INVALID, fmt::format("the start gives variable {} none of its states", variable));
    }
    if (target_.observes(variable) && start[variable] != target_.evidence[variable]) {
      throw Error(MRF_INVALID, fmt::format("the start contradicts the evidence: variable {} starts in state {} but is "
                                           "observed in state {}",
                                           variable, start[variable], target_.evidence[variable]));
    }
  }
  for (uint32_t factor = 0; has_zeros_ && factor < graph_.factor_count; ++factor) {
    if (graph_.table_of(factor, target_.log_tables)[graph_.entry(graph_.scope(factor), start)] == core::kLogZero) {
      throw Error(MRF_INVALID, fmt::format("the start has measure zero, since factor {} is zero there; give another "
                                           "start, or none to have one found",
                                           factor));
    }
  }
}

void Starts::repair_or_throw(Context context, double seconds, core::Random& random) {
  int64_t effort = effort_for(graph_, seconds);
  const StartSearch::Outcome outcome = search_.repair(context, assignment_.data(), random, effort);
  if (outcome == StartSearch::Outcome::kFound) return;
  if (outcome == StartSearch::Outcome::kNone) throw_impossible();
  throw Error(context.should_stop() ? MRF_STOPPED : MRF_FAILED,
              "no start that avoids the model's zeros was found, and there may be none; give a start or a longer time "
              "limit");
}

// Fills `attempt_`. Of every four pairs, the middle two begin with all variables in one state, and the second and the
// last are grown; but growing takes as long as a slow sweep, so only the first few are.
void Starts::propose(uint32_t chain, core::Random& random) {
  const uint32_t pair = chain / 2;
  const bool is_level = pair % 4 == 1 || pair % 4 == 2;
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    const uint32_t states = graph_.cardinalities[variable];
    int32_t& state = preferred_states_[variable];
    if (chain % 2 == 1) {
      state = static_cast<int32_t>(states) - 1 - state;
    } else {
      state = static_cast<int32_t>(is_level ? pair / 4 % states : (random() >> 32) * states >> 32);
    }
    if (target_.observes(variable)) state = target_.evidence[variable];
  }
  if (pair % 2 == 1 && pair < 8) return grow_preferred(random);
  attempt_ = preferred_states_;
}

// Random starts all fall into the mode with the widest basin, however little it weighs. Here a
// variable keeps its preferred state only if it comes before all its neighbours; any other is drawn given those that
// came before it.
void Starts::grow_preferred(core::Random& random) {
  std::vector<int32_t>& grown = attempt_;
  std::copy_n(target_.evidence, grown.size(), grown.begin());
  for (const uint32_t variable : by_degree_) {
    if (target_.observes(variable)) continue;
    logs_.assign(graph_.cardinalities[variable], 0);
    bool follows = false;
    for (const uint32_t factor : incidence_.factors_of(variable)) {
      const Scope scope = graph_.scope(factor);
      if (std::ranges::any_of(scope, [&](uint32_t other) { return other != variable && grown[other] < 0; })) continue;
      follows |=
          std::ranges::any_of(scope, [&](uint32_t other) { return other != variable && !target_.observes(other); });
      const auto [first, stride] =
          core::line_through(graph_, scope, variable, [&](uint32_t other) { return grown[other]; });
      const double* const row = graph_.table_of(factor, target_.log_tables).data() + first;
      for (size_t state = 0; state < logs_.size(); ++state)
        logs_[state] += weighted_log(graph_.factor_weight(factor), row[state * stride]);
    }
    follows &= core::peak(logs_) != core::kLogZero;
    grown[variable] =
        follows ? static_cast<int32_t>(invert_conditional(logs_, random.uniform())) : preferred_states_[variable];
  }
}

bool Starts::place(Context context, const int32_t* start, uint32_t count, double seconds, core::Random& random,
                   const Take& take) {
  bool dispersed = start == nullptr;
  for (uint32_t chain = 0; chain < count; ++chain) {
    if (start != nullptr) {
      take(chain, start);
      continue;
    }
    propose(count == 2 || count == 3 ? chain + 2 : chain, random);
    if (!has_zeros_) {
      take(chain, attempt_.data());
      continue;
    }
    if (chain == 0) {
      assignment_ = attempt_;
      repair_or_throw(context, seconds, random);
    } else {
      int64_t effort = effort_for(graph_, seconds / count / 4);
      const bool found = !context.should_stop() &&
                         search_.repair(context, attempt_.data(), random, effort) == StartSearch::Outcome::kFound;
      if (found) std::swap(assignment_, attempt_);
      dispersed &= found;
    }
    take(chain, assignment_.data());
  }
  return dispersed;
}

void Starts::repair_chains(Context context, Chains& chains, core::Random& random) {
  constexpr double kSeconds = 1;
  for (uint32_t chain = 0; has_zeros_ && chain < chains.count(); ++chain) {
    chains.get(chain, assignment_.data());
    if (graph_.log_measure(target_.log_tables, assignment_.data()) != core::kLogZero) continue;
    repair_or_throw(context, kSeconds, random);
    chains.put(chain, assignment_.data());
  }
}

bool Starts::may_hold(Context context, uint32_t variable, uint32_t state, const int32_t* near, int64_t& effort) {
  if (!has_zeros_) return true;
  core::Random random = fixed_random_;
  std::copy_n(near, graph_.variable_count, assignment_.begin());
  return search_.repair_holding(context, variable, state, assignment_.data(), random, effort) !=
         StartSearch::Outcome::kNone;
}

}  // namespace mrf::gibbs
