#include "plugins/junction_tree/annealing.h"

#include <algorithm>
#include <vector>

#include "core/elimination/effort.h"
#include "plugins/junction_tree/window.h"

namespace mrf::junction_tree {
namespace {

constexpr size_t kWindowNodes = 2048;
constexpr double kLeastEffortPerNode = 1000;  // With less, setting up would be most of the work.
constexpr size_t kFirstSweeps = 16;
constexpr double kInitialTemperature = 0.6;
constexpr double kCostlyShare = 0.01;  // Of the mean cost of a node.

size_t sweep_effort(const Window& window) { return window.inner_count * (15 + 2 * window.words); }

void cool(Window& window, size_t sweeps, const TreeRules& rules, core::Random& random, core::Effort& effort) {
  for (size_t sweep = sweeps; sweep-- > 0;) {
    rotate_each(window, kInitialTemperature * static_cast<double>(sweep) / static_cast<double>(sweeps),
                rules.most_choices, random);
    effort.spend(sweep_effort(window));
  }
}

// Rounds of growing length, each of which cools copies of the best tree so far. As the cost falls, so does the effort
// that it is worth.
void anneal_window(Window& best, const TreeRules& rules, const AnnealingBudget& budget, double share) {
  core::Effort effort(budget.context);
  for (size_t planned = kFirstSweeps; static_cast<double>(planned) <= budget.most_sweeps; planned *= 2) {
    const double left = std::min(budget.effort_per_cost * best.cost(), share * budget.most_effort) - effort.spent();
    const double affordable = left / static_cast<double>(core::kSearchers * sweep_effort(best));
    if (2 * affordable < static_cast<double>(planned)) return;
    const size_t sweeps = std::min(static_cast<size_t>(affordable), planned);
    std::vector<Window> copies(core::kSearchers, best);
    effort.spend_side_by_side([&](size_t copy, core::Effort& own) {
      core::Random random(planned, copy);
      cool(copies[copy], sweeps, rules, random, own);
    });
    for (Window& copy : copies) {
      if (copy.cost() < best.cost()) best = std::move(copy);
    }
  }
}

}  // namespace

void anneal(Tree& tree, const TreeRules& rules, const AnnealingBudget& budget) {
  if (budget.most_sweeps < kFirstSweeps) return;
  std::vector<uint32_t> nodes = tree.bottom_up();
  const auto cost_of = [&](uint32_t node) { return node_cost(tree.terms(node), tree[node].entries); };
  double total = 0;
  for (const uint32_t node : nodes) total += cost_of(node);
  const double effort = std::min(budget.effort_per_cost * total, budget.most_effort);

  // Cheap nodes stay as they are, unless they feed a costly one.
  const double least_cost = kCostlyShare * total / static_cast<double>(nodes.size());
  std::vector<bool> open(tree.size());
  for (const uint32_t node : nodes) {
    if (cost_of(node) >= least_cost) open[node] = open[tree[node].left] = open[tree[node].right] = true;
  }
  std::erase_if(nodes, [&](uint32_t node) { return !open[node]; });
  if (effort < kLeastEffortPerNode * static_cast<double>(nodes.size())) return;

  for (size_t first = 0; first < nodes.size(); first += kWindowNodes) {
    budget.context.throw_if_stopped();
    Window window(tree, std::span(nodes).subspan(first, std::min(kWindowNodes, nodes.size() - first)));
    anneal_window(window, rules, budget, window.cost() / total);
    window.write_to(tree);
  }
}

}  // namespace mrf::junction_tree
