#include "plugins/chain/lanes.h"

#include <numeric>

namespace mrf::chain {
namespace {

// Each step multiplies its pairwise leaves, takes the message of the step before through them, and then multiplies by
// its unary leaves.
core::Products products_along(const Paths& paths, const Graph& leaves) {
  std::vector<uint32_t> step_of(paths.steps.size());
  for (uint32_t step = 0; step < step_of.size(); ++step) step_of[paths.steps[step].variable] = step;
  const auto place = [&](uint32_t leaf) {
    uint32_t last = 0;
    for (const uint32_t variable : leaves.scope(leaf)) last = std::max(last, step_of[variable]);
    return std::pair(last, -std::ssize(leaves.scope(leaf)));
  };
  std::vector<uint32_t> in_order(leaves.factor_count);
  std::iota(in_order.begin(), in_order.end(), 0);
  std::erase_if(in_order, [&](uint32_t leaf) { return leaves.scope(leaf).empty(); });
  std::ranges::stable_sort(in_order, {}, place);

  core::Products products(leaves);
  uint32_t message = products.unit();
  const auto end_path = [&] {
    if (message != products.unit()) products.add(std::exchange(message, products.unit()), products.unit(), {});
  };
  for (auto leaf = in_order.begin(); leaf != in_order.end();) {
    const auto here = place(*leaf);
    const Scope variable(&paths.steps[here.first].variable, 1);
    const Scope scope = leaves.scope(*leaf);
    uint32_t product = *leaf++;
    for (; leaf != in_order.end() && place(*leaf) == here; ++leaf) product = products.add(product, *leaf, scope);
    const uint32_t joined = paths.steps[here.first + 1 - scope.size()].variable;  // The first of the product's steps.
    if (!std::ranges::equal(products.scope(message), Scope(&joined, 1))) end_path();
    message = message == products.unit() && scope.size() == 1 ? product : products.add(message, product, variable);
  }
  end_path();
  return products;
}

}  // namespace

std::unique_ptr<const core::LanePlan> plan_lanes(const plugin::Problem& problem, const Paths& paths,
                                                 const mrf_estimate& alone) {
  const Graph graph(problem.graph);
  const mrf_outputs outputs = problem.outputs == MRF_BEST ? problem.outputs : problem.outputs | MRF_LOG_Z;
  if (!core::LanePlan::may_suit(problem, outputs, static_cast<double>(graph.entry_total() + paths.row_total)))
    return nullptr;

  plugin::Problem whole = problem;  // A chain is no cheaper for what is promised, so nothing is pruned.
  whole.evidence = nullptr;
  auto leaves = std::make_unique<const core::Leaves>(whole, outputs, core::Domains(graph, nullptr, nullptr), Scope(),
                                                     core::Leaves::Homes::kApart);
  core::Products products = products_along(paths, leaves->graph());
  auto lanes = std::make_unique<const core::LanePlan>(std::move(leaves), std::move(products), outputs);
  const double bytes = alone.program_bytes + lanes->program_bytes() +
                       problem.state_count * (alone.state_bytes + 8 * static_cast<double>(lanes->scratch_size()));
  const bool is_quicker = lanes->seconds_per_row() < alone.seconds + core::kSecondsPerCall;
  return is_quicker && bytes <= static_cast<double>(problem.memory_limit) ? std::move(lanes) : nullptr;
}

}  // namespace mrf::chain
