// Answers one query, on each of the plan's graphs in turn, and always has the best answer so far to give.
#pragma once

#include <optional>
#include <vector>

#include "core/elimination/arena.h"
#include "plugins/belief_propagation/importance.h"
#include "plugins/belief_propagation/options.h"
#include "plugins/belief_propagation/plan.h"
#include "plugins/belief_propagation/search.h"

namespace mrf::belief_propagation {

inline constexpr const char* kNoAssignment =
    "it found no assignment that the zeros allow; give it more time or memory, or a start";
inline constexpr const char* kUnproved =
    "The search ended before it could prove that no assignment is better. Allow more time or memory.";

struct State {
  core::Arena arena;
  std::vector<double> constants;
  std::vector<double> residuals;
  std::optional<ImportanceSampler> sampler = std::nullopt;
  std::optional<Search> search = std::nullopt;
  std::optional<Incumbent> incumbent = std::nullopt;

  Messages messages() { return {arena.data(), constants, residuals}; }
};

struct Run {
  const core::Leaves& leaves;
  const Plan& plan;
  const Settings& settings;
  plugin::Context context;
  State& state;
  const mrf_query& query;
  mrf_answer& answer;

  // Puts the leaves in the arena, and returns the log of what that took out of them; or nothing if values cannot hold
  // them.
  std::optional<double> load(bool logs) const {
    long double log_scale = 0;
    const core::Outcome outcome = leaves.load(query.log_tables, query.evidence, logs, state.arena.data(), log_scale);
    if (outcome == core::Outcome::kImpossible) throw_impossible();
    return outcome == core::Outcome::kDone ? std::optional(static_cast<double>(log_scale)) : std::nullopt;
  }

  // An answer is as good as its worst part.
  void limit_quality(mrf_quality quality) const { answer.quality = std::max(answer.quality, quality); }
};

// Each fills its part of the answer.
void estimate_sums(const Run& run);  // Marginals, counts, joints, and Bethe's log Z.
void bound_log_z(const Run& run);    // After that: bounds on log Z, and a sampled log Z where that is the better.
void find_best(const Run& run);

// For marginal MAP: the least bound that it found, if any, and the assignment that those messages favour.
std::optional<double> bound_marginal_best(const Run& run, int32_t* assignment);

}  // namespace mrf::belief_propagation
