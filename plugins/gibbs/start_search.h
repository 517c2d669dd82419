// Finds assignments that avoid every zero.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/random.h"
#include "mrf/plugin/context.hpp"
#include "plugins/gibbs/conditional.h"

namespace mrf::gibbs {

// Backtracking search that keeps every table with a zero arc consistent. It restarts now and then, with the variables
// that have caused the most dead ends first. Effort is counted in table entries read, so a search repeats exactly.
class StartSearch {
 public:
  enum class Outcome { kFound, kNone, kGaveUp };

  StartSearch(const Graph& graph, const Incidence& incidence) : graph_(graph), incidence_(incidence) {}

  // Rules out what the evidence and the zeros forbid by themselves. False if that leaves nothing.
  bool reset(const Target& target);

  uint32_t choices(uint32_t variable) const { return choices_[variable]; }
  bool allows(uint32_t variable, uint32_t state) const { return allowed_[graph_.state_starts[variable] + state] != 0; }

  // Changes `assignment` into one of positive measure, keeping its states where it can. It spends from `effort`.
  Outcome repair(plugin::Context context, int32_t* assignment, core::Random& random, int64_t& effort);

  // The same, with one variable held in one state.
  Outcome repair_holding(plugin::Context context, uint32_t variable, uint32_t state, int32_t* assignment,
                         core::Random& random, int64_t& effort);

 private:
  struct Decision {
    uint32_t variable;
    uint32_t state;
    size_t position;  // In `order_`.
    size_t trail_size;
  };

  void forbid(uint32_t variable, uint32_t state);
  void hold(uint32_t variable, uint32_t state);
  void undo_to(size_t trail_size);
  bool mark_supported(Scope scope, const double* table, size_t entry);
  bool propagate();
  uint32_t choose_state(uint32_t variable, uint32_t preferred, core::Random& random) const;
  Outcome descend(plugin::Context context, const int32_t* preferred_states, core::Random& random, uint64_t dead_ends);

  const Graph& graph_;
  const Incidence& incidence_;
  const double* log_tables_ = nullptr;
  std::vector<uint8_t> has_zero_;    // For each table.
  std::vector<uint8_t> allowed_;     // By state.
  std::vector<uint8_t> supported_;   // By state; all zero between revisions.
  std::vector<uint32_t> choices_;    // The number of allowed states of each variable.
  std::vector<uint32_t> conflicts_;  // The number of dead ends that each variable had a part in.
  std::vector<uint32_t> order_;
  std::vector<std::pair<uint32_t, uint32_t>> trail_;  // The states that were forbidden, in order.
  std::vector<Decision> decisions_;
  std::vector<uint32_t> waiting_;  // Factors to revise.
  std::vector<uint8_t> is_waiting_;
  int64_t effort_ = 0;
};

}  // namespace mrf::gibbs
