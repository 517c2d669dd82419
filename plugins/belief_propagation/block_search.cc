#include "plugins/belief_propagation/block_search.h"

namespace mrf::belief_propagation {

// Breadth first, through summed variables too. Where the centre's component runs out, it goes on in another.
std::vector<uint32_t> BlockSearch::nearest(const HeldModel& model, uint32_t centre, size_t count) {
  std::vector<bool> seen(model.graph.variable_count);
  std::vector<uint32_t> queue;
  std::vector<uint32_t> found;
  const auto reach = [&](uint32_t variable) {
    if (seen[variable] || (!is_free_[variable] && model.states[variable] != MRF_UNOBSERVED)) return;
    seen[variable] = true;
    queue.push_back(variable);
  };
  reach(centre);
  for (size_t next = 0, other = 0; found.size() < count; ++next) {
    while (next == queue.size()) reach(free_[other++]);
    if (is_free_[queue[next]]) found.push_back(queue[next]);
    const Scope factors = model.incidence.factors_of(queue[next]);
    const size_t first = random_();  // So that blocks round one centre differ.
    for (size_t i = 0; i < factors.size(); ++i) {
      for (const uint32_t variable : model.graph.scope(factors[(first % factors.size() + i) % factors.size()]))
        reach(variable);
    }
  }
  return found;
}

// A variable is settled once it has been in the inner half of a block, and unsettled by a gain in whose outer half it
// is.
double BlockSearch::climb(const HeldModel& model, double allowance) {
  is_free_.assign(model.graph.variable_count, false);
  for (const uint32_t variable : free_) is_free_[variable] = true;
  std::vector<bool> is_settled(model.graph.variable_count);
  std::vector<uint32_t> centres = free_;
  double total = 0;
  solved_all_ = free_.empty();
  constexpr int kMostRefusals = 8;  // In a row, of single variables. All may touch one piece that is too wide.
  for (int refusals = 0; !centres.empty() && !solved_all_ && refusals < kMostRefusals && !is_spent();) {
    std::swap(centres[random_.below(centres.size())], centres.back());
    const uint32_t centre = centres.back();
    if (is_settled[centre]) {
      centres.pop_back();
      continue;
    }
    const std::vector<uint32_t> variables = nearest(model, centre, std::min<double>(size_, free_.size()));
    const Block block(model, variables, allowance);
    seconds_ -= 2e-5 + 2e-6 * block.factor_count();
    if (block.cost() > allowance) {
      is_settled[centre] = variables.size() == 1;
      refusals += variables.size() == 1 ? 1 : 0;
      size_ = std::max(1.0, 0.75 * variables.size());
      continue;
    }
    refusals = 0;
    const std::optional<double> gain = block.improve(context_);
    seconds_ -= 3e-6 * block.factor_count() + 6e-9 * block.cost();
    total += gain.value_or(0);
    solved_all_ = gain && variables.size() == free_.size();
    largest_block_ = std::max(largest_block_, variables.size());
    for (size_t rank = 0; rank < variables.size(); ++rank) {
      const bool was_settled = is_settled[variables[rank]];
      is_settled[variables[rank]] = 2 * rank < variables.size() || (was_settled && !(gain > 0));
      if (was_settled && !is_settled[variables[rank]]) centres.push_back(variables[rank]);
    }
    size_ = std::min<double>(size_ * (8 * block.cost() < allowance ? 1.4 : 1.05) + 0.2, free_.size());
  }
  return total;
}

}  // namespace mrf::belief_propagation
