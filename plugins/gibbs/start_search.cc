#include "plugins/gibbs/start_search.h"

#include <algorithm>
#include <numeric>

#include "core/log_space.h"

namespace mrf::gibbs {

bool StartSearch::reset(const Target& target) {
  log_tables_ = target.log_tables;
  has_zero_.resize(graph_.table_count);
  for (uint32_t table = 0; table < graph_.table_count; ++table) {
    const double* end = log_tables_ + graph_.table_starts[table + 1];
    has_zero_[table] = std::find(log_tables_ + graph_.table_starts[table], end, core::kLogZero) != end;
  }
  allowed_.assign(graph_.state_total(), 1);
  supported_.assign(graph_.state_total(), 0);
  choices_.assign(graph_.cardinalities, graph_.cardinalities + graph_.variable_count);
  conflicts_.assign(graph_.variable_count, 0);
  order_.resize(graph_.variable_count);
  std::iota(order_.begin(), order_.end(), 0);
  trail_.clear();
  waiting_.clear();
  is_waiting_.resize(graph_.factor_count);
  for (uint32_t factor = 0; factor < graph_.factor_count; ++factor) {
    is_waiting_[factor] = has_zero_[graph_.factor_tables[factor]];
    if (is_waiting_[factor] != 0) waiting_.push_back(factor);
  }
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    if (target.observes(variable)) hold(variable, target.evidence[variable]);
  }
  return propagate();
}

void StartSearch::forbid(uint32_t variable, uint32_t state) {
  allowed_[graph_.state_starts[variable] + state] = 0;
  --choices_[variable];
  trail_.emplace_back(variable, state);
  for (const uint32_t factor : incidence_.factors_of(variable)) {
    if (has_zero_[graph_.factor_tables[factor]] != 0 && std::exchange(is_waiting_[factor], 1) == 0) {
      waiting_.push_back(factor);
    }
  }
}

void StartSearch::hold(uint32_t variable, uint32_t state) {
  for (uint32_t other = 0; other < graph_.cardinalities[variable]; ++other) {
    if (other != state && allows(variable, other)) forbid(variable, other);
  }
}

void StartSearch::undo_to(size_t trail_size) {
  for (; trail_.size() > trail_size; trail_.pop_back()) {
    const auto [variable, state] = trail_.back();
    allowed_[graph_.state_starts[variable] + state] = 1;
    ++choices_[variable];
  }
}

// Marks the states of each positive entry that the allowed states can reach, and says whether there is one.
bool StartSearch::mark_supported(Scope scope, const double* table, size_t entry) {
  --effort_;
  while (!scope.empty() && graph_.cardinalities[scope[0]] == 1) scope = scope.subspan(1);
  if (scope.empty()) return table[entry] != core::kLogZero;
  const uint32_t states = graph_.cardinalities[scope[0]];
  bool any = false;
  for (uint32_t state = 0; state < states; ++state) {
    if (allows(scope[0], state) && mark_supported(scope.subspan(1), table, entry * states + state)) {
      supported_[graph_.state_starts[scope[0]] + state] = 1;
      any = true;
    }
  }
  return any;
}

// False at a dead end. It leaves no factor waiting, and no variable without a state.
bool StartSearch::propagate() {
  bool alive = true;
  while (!waiting_.empty()) {
    const uint32_t factor = waiting_.back();
    waiting_.pop_back();
    if (alive) {
      alive = mark_supported(graph_.scope(factor), graph_.table_of(factor, log_tables_).data(), 0);
      for (const uint32_t variable : graph_.scope(factor)) {
        if (!alive) ++conflicts_[variable];
        if (!alive || graph_.cardinalities[variable] == 1) continue;
        const std::span<uint8_t> supported = graph_.states_of(variable, supported_.data());
        for (uint32_t state = 0; state < supported.size(); ++state) {
          if (std::exchange(supported[state], 0) == 0 && allows(variable, state)) forbid(variable, state);
        }
      }
    }
    is_waiting_[factor] = 0;
  }
  return alive;
}

uint32_t StartSearch::choose_state(uint32_t variable, uint32_t preferred, core::Random& random) const {
  if (allows(variable, preferred)) return preferred;
  uint32_t skip = random.below(choices_[variable]);
  uint32_t state = 0;
  while (!allows(variable, state) || skip-- > 0) ++state;
  return state;
}

// A decision holds a variable in one state; if that fails, the state is forbidden instead. The variable of the last
// dead end is decided first until it gets through, which leads straight back to the decision at fault.
StartSearch::Outcome StartSearch::descend(plugin::Context context, const int32_t* preferred_states,
                                          core::Random& random, uint64_t dead_ends) {
  constexpr int64_t kEffortBetweenChecks = 1 << 20;
  constexpr uint32_t kNobody = UINT32_MAX;
  decisions_.clear();
  uint32_t troubled = kNobody;
  int64_t checked = effort_;
  for (size_t position = 0;;) {
    while (position < order_.size() && choices_[order_[position]] == 1) ++position;
    if (position == order_.size()) return Outcome::kFound;
    if (checked - effort_ > kEffortBetweenChecks) {
      if (context.should_stop()) effort_ = 0;
      checked = effort_;
    }
    if (--effort_ <= 0 || dead_ends == 0) return Outcome::kGaveUp;

    const uint32_t variable = troubled != kNobody && choices_[troubled] > 1 ? troubled : order_[position];
    decisions_.push_back(
        {variable, choose_state(variable, preferred_states[variable], random), position, trail_.size()});
    hold(variable, decisions_.back().state);
    if (propagate()) {
      if (variable == troubled) troubled = kNobody;
      continue;
    }
    troubled = variable;
    --dead_ends;
    do {
      if (decisions_.empty()) return Outcome::kNone;
      const Decision failed = decisions_.back();
      decisions_.pop_back();
      undo_to(failed.trail_size);
      position = failed.position;
      forbid(failed.variable, failed.state);
    } while (!propagate());
  }
}

StartSearch::Outcome StartSearch::repair(plugin::Context context, int32_t* assignment, core::Random& random,
                                         int64_t& effort) {
  const size_t root = trail_.size();
  effort_ = effort;
  Outcome outcome = descend(context, assignment, random, 64);
  for (uint64_t dead_ends = 96; outcome == Outcome::kGaveUp && effort_ > 0; dead_ends += dead_ends / 2) {
    undo_to(root);
    std::stable_sort(order_.begin(), order_.end(),
                     [&](uint32_t a, uint32_t b) { return conflicts_[a] > conflicts_[b]; });
    effort_ -= graph_.variable_count;
    outcome = descend(context, assignment, random, dead_ends);
  }
  for (uint32_t variable = 0; outcome == Outcome::kFound && variable < graph_.variable_count; ++variable) {
    assignment[variable] = static_cast<int32_t>(choose_state(variable, assignment[variable], random));
  }
  undo_to(root);
  effort = effort_;
  return outcome;
}

StartSearch::Outcome StartSearch::repair_holding(plugin::Context context, uint32_t variable, uint32_t state,
                                                 int32_t* assignment, core::Random& random, int64_t& effort) {
  if (!allows(variable, state)) return Outcome::kNone;
  const size_t root = trail_.size();
  effort_ = effort;
  hold(variable, state);
  const bool alive = propagate();
  effort = effort_;
  const Outcome outcome = alive ? repair(context, assignment, random, effort) : Outcome::kNone;
  undo_to(root);
  return outcome;
}

}  // namespace mrf::gibbs
