#include "plugins/belief_propagation/block.h"

#include <numeric>

#include "core/elimination/arena.h"
#include "plugins/belief_propagation/heuristic.h"
#include "plugins/belief_propagation/incumbent.h"
#include "plugins/belief_propagation/propagation.h"

namespace mrf::belief_propagation {

Block::Block(const HeldModel& model, Scope variables, double hopeless_cost)
    : model_(model), members_(variables.begin(), variables.end()), block_size_(variables.size()), view_(part_.view()) {
  for (const uint32_t variable : variables)
    numbers_[variable] = part_.add_variable(model.graph.cardinalities[variable]);
  gather_factors();
  view_ = part_.view();
  const mrf_problem problem = {.size = sizeof(mrf_problem), .graph = &view_};
  leaves_.emplace(plugin::Problem(&problem), 0, core::Domains(view_, nullptr, log_tables_.data()), Scope());
  std::vector<uint32_t> last(block_size_);
  std::iota(last.begin(), last.end(), 0);
  order_ = core::find_order(leaves_->graph(), {.last = last, .most_effort = 1e7, .hopeless_cost = hopeless_cost});
}

// Outwards from the block, through the summed variables. A factor comes with the first of its members.
void Block::gather_factors() {
  for (uint32_t member = 0; member < members_.size(); ++member) {
    for (const uint32_t factor : model_.incidence.factors_of(members_[member])) {
      bool is_first = true;
      for (const uint32_t variable : model_.graph.scope(factor)) {
        if (const auto known = numbers_.find(variable); known != numbers_.end()) {
          is_first &= known->second >= member;
        } else if (model_.states[variable] == MRF_UNOBSERVED) {
          numbers_[variable] = part_.add_variable(model_.graph.cardinalities[variable]);
          members_.push_back(variable);
        }
      }
      if (is_first) add_slice(factor);
    }
  }
}

void Block::add_slice(uint32_t factor) {
  std::vector<uint32_t> scope;
  std::vector<size_t> entries = {0};
  for (const uint32_t variable : model_.graph.scope(factor)) {
    const auto known = numbers_.find(variable);
    const size_t states = model_.graph.cardinalities[variable];
    if (known == numbers_.end()) {
      for (size_t& entry : entries) entry = entry * states + model_.states[variable];
      continue;
    }
    scope.push_back(known->second);
    entries.resize(entries.size() * states);
    for (size_t i = entries.size(); i-- > 0;) entries[i] = entries[i / states] * states + i % states;
  }
  part_.add_factor(scope);
  const std::span table = model_.graph.table_of(factor, model_.log_tables);
  for (const size_t entry : entries) log_tables_.push_back(table[entry]);
}

std::optional<double> Block::improve(plugin::Context context) const {
  const JoinGraph graph(leaves_->graph(), order_.variables, HUGE_VAL, block_size_);
  if (!graph.is_tree) return std::nullopt;  // A hub's bucket may be split whatever the limit.
  const core::Arena arena(graph.arena_size(context.threads()), context);
  std::vector<double> constants(members_.size());
  std::vector<double> residuals(members_.size());
  const Messages messages = {arena.data(), constants, residuals};
  long double log_scale = 0;
  leaves_->load(log_tables_.data(), nullptr, true, arena.data(), log_scale);
  Propagation<core::Algebra::kLogSum> propagation(graph, messages, Weights::kShared, context);
  propagation.maximise_last_buckets();
  if (!propagation.forward()) return std::nullopt;

  std::vector<int32_t> assignment(members_.size());  // By position among the live states.
  for (uint32_t member = 0; member < block_size_; ++member) {
    const std::span live = leaves_->live_states(member);
    assignment[member] = static_cast<int32_t>(std::ranges::find(live, model_.states[members_[member]]) - live.begin());
  }
  const MiniBucketHeuristic heuristic(graph, messages);
  const double before = heuristic.descend(assignment.data(), true);
  const double gain = heuristic.descend(assignment.data()) - before;
  if (!(gain > tie_margin(static_cast<double>(log_scale) + propagation.log_z(), 1e-3))) return 0;
  leaves_->restore_states(nullptr, assignment.data());
  for (uint32_t member = 0; member < block_size_; ++member) model_.states[members_[member]] = assignment[member];
  return gain;
}

}  // namespace mrf::belief_propagation
