#include "plugins/junction_tree/plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/elimination/arena.h"
#include "core/elimination/order.h"
#include "plugins/junction_tree/annealing.h"
#include "plugins/junction_tree/tree.h"

namespace mrf::junction_tree {
namespace {

constexpr double kMostSlowdown = 16;
constexpr double kSecondsPerFreshEntry = 1e-9;  // The first run's page faults.
constexpr double kMostChoicesPerDraw = 16;

// Annealing repays more effort than further orders do.
constexpr double kOrderShare = 0.01;
constexpr double kAnnealingShare = 0.25;

constexpr double kLeastLaneGain = 1.5;

core::Products products_of(const Tree& tree, const core::Leaves& leaves) {
  core::Products products(leaves.graph());
  std::vector<uint32_t> numbers(tree.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const uint32_t node : tree.bottom_up()) {
    numbers[node] = products.add(numbers[tree[node].left], numbers[tree[node].right], tree.scope(node));
  }
  return products;
}

class Planner {
 public:
  explicit Planner(const PlanRequest& request) : request_(request), problem_(request.problem) {
    if (request.outputs != MRF_BEST) return;
    maximised_.assign(problem_.maximised, problem_.maximised + problem_.maximised_count);
    if (maximised_.empty()) {
      maximised_.resize(problem_.graph->variable_count);
      std::iota(maximised_.begin(), maximised_.end(), 0);
    }
  }

  Plan plan() {
    Plan whole = start_plan({});
    order_ = search_order(whole.leaves->graph());
    whole.width = order_.width;
    if (order_.cost >= hopeless_cost()) {
      return {.outputs = request_.outputs,
              .width = order_.width,
              .seconds = 1e-9 * order_.cost,
              .arena_size = order_.largest};
    }
    Tree tree = finish_plan(whole);
    add_lanes(tree, whole);
    for (Plan* last = &whole; excess(*last) > 1; last = &sliced_) {
      Plan next = start_plan(condition_further(tree, *last));
      if (next.slices == last->slices) return whole;
      tree = finish_plan(next);
      if (next.seconds > kMostSlowdown * whole.seconds) return whole;
      sliced_ = std::move(next);
    }
    return excess(whole) > 1 ? std::move(sliced_) : std::move(whole);
  }

 private:
  bool has_tangents() const { return request_.outputs == MRF_HESSIAN_PRODUCT; }
  mrf_outputs scheduled_outputs() const { return has_tangents() ? mrf_outputs{MRF_COUNTS} : request_.outputs; }

  // Even at the best speed of the kernels, it is well past the time limit.
  double hopeless_cost() const { return std::clamp(1e11 * problem_.time_limit, 1e11, 1e15); }

  double most_effort() const {
    return request_.effort * 1e9 * std::min(0.01 * problem_.time_limit, 2.0) / request_.plan_count;
  }

  core::Order search_order(const Graph& graph) const {
    return core::find_order(graph, {.last = problem_.summed_variables().empty() ? Scope() : Scope(maximised_),
                                    .effort_per_cost = kOrderShare * request_.effort * problem_.run_count,
                                    .most_effort = most_effort(),
                                    .hopeless_cost = hopeless_cost(),
                                    .context = request_.context});
  }

  Plan start_plan(std::vector<uint32_t> conditioned) const {
    Plan plan = {.outputs = request_.outputs, .conditioned = std::move(conditioned), .width = order_.width};
    for (const uint32_t variable : plan.conditioned) {
      plan.slices *= static_cast<double>(request_.domains.states(variable).size());
    }
    plan.leaves = std::make_unique<core::Leaves>(problem_, scheduled_outputs(), request_.domains, plan.conditioned);
    request_.context.throw_if_stopped();
    return plan;
  }

  Tree search_tree(const core::Leaves& leaves, double share_of_effort) const {
    const TreeRules rules = {maximised_, request_.outputs == MRF_SAMPLES ? kMostChoicesPerDraw : HUGE_VAL};
    Tree tree(leaves.graph(), order_.variables, rules, request_.context);
    anneal(tree, rules,
           {.effort_per_cost = kAnnealingShare * request_.effort * problem_.run_count,
            .most_effort = most_effort() * share_of_effort,
            .most_sweeps = 4 * core::most_tries(order_.width),
            .context = request_.context});
    tree.arrange_scopes();
    return tree;
  }

  Tree finish_plan(Plan& plan) const {
    Tree tree = search_tree(*plan.leaves, plan.conditioned.empty() ? 1 : 0.25);
    schedule(tree, false, plan);
    if (excess(plan) > 1 && request_.outputs != MRF_LOG_Z) schedule(tree, true, plan);
    return tree;
  }

  void schedule(const Tree& tree, bool recompute, Plan& plan) const {
    const Schedule& made = plan.schedule.emplace(tree, *plan.leaves, scheduled_outputs(), recompute, request_.context);
    const Graph& leaves = plan.leaves->graph();
    const double loading = 1e-9 * (50 + 10.0 * leaves.table_count + 3 * static_cast<double>(leaves.entry_total()));
    plan.arena_size = static_cast<double>(made.arena_size);
    plan.program_bytes = static_cast<double>(plan.leaves->bytes() + made.bytes()) + 4096;
    plan.seconds =
        plan.slices * (loading + made.seconds) + kSecondsPerFreshEntry * plan.arena_size / problem_.run_count;
    if (!has_tangents()) return;
    plan.arena_size = 2 * plan.arena_size + 3 * static_cast<double>(plan.leaves->model().entry_total());
    plan.seconds *= 4;
  }

  // A short batch leaves most lanes idle, so they must be well ahead on a long one.
  void add_lanes(const Tree& tree, Plan& plan) const {
    double entries = 0;
    for (uint32_t node = 0; problem_.batch_size > 1 && node < tree.size(); ++node) {
      entries += tree.is_leaf(node) ? tree[node].entries : tree.terms(node);
    }
    if (!core::LanePlan::may_suit(problem_, request_.outputs, entries)) return;
    auto leaves = std::make_unique<const core::Leaves>(problem_, request_.outputs, request_.domains, Scope(),
                                                       core::Leaves::Homes::kApart);
    core::Products products = products_of(search_tree(*leaves, 1), *leaves);
    auto lanes = std::make_unique<const core::LanePlan>(std::move(leaves), std::move(products), request_.outputs);
    const Plan sizes = {.program_bytes = plan.program_bytes + lanes->program_bytes(),
                        .arena_size = std::max(plan.arena_size, static_cast<double>(lanes->scratch_size()))};
    if (kLeastLaneGain * lanes->seconds_per_row() > plan.seconds + core::kSecondsPerCall ||
        excess(sizes, plan.schedule->scratch) > 1) {
      return;
    }
    plan.seconds = lanes->seconds_per_row();
    plan.program_bytes = sizes.program_bytes;
    plan.arena_size = sizes.arena_size;
    plan.lanes = std::move(lanes);
  }

  double excess(const Plan& plan) const { return excess(plan, plan.schedule->scratch); }

  // What the states need, over what there is for them. It leaves a little for the scratch of further threads, whose
  // number must not change the plan.
  double excess(const Plan& plan, const core::ScratchSize& scratch) const {
    const double room = 0.97 * static_cast<double>(problem_.memory_limit) - request_.plan_count * plan.program_bytes;
    const double entries = plan.arena_size + static_cast<double>(scratch.total(1));
    return problem_.state_count * state_bytes(problem_, entries) / std::max(room, 1.0);
  }

  // Adds the variables that shrink the tables most, until they should fit; or none, if that is clearly too slow. Where
  // there is a maximum over sums, only its own variables can be taken outside it.
  std::vector<uint32_t> condition_further(const Tree& tree, const Plan& plan) const {
    std::vector<uint32_t> conditioned = plan.conditioned;
    std::vector<bool> open(tree.variable_count(), maximised_.empty());
    for (const uint32_t variable : maximised_) open[variable] = true;
    const std::vector<uint32_t> nodes = tree.bottom_up();
    std::vector<double> entries(tree.size());
    for (const uint32_t node : nodes) entries[node] = tree[node].entries;
    const auto total = [&] { return std::accumulate(entries.begin(), entries.end(), 0.0); };

    const double before = total();
    for (double slices = 1; total() * std::sqrt(excess(plan)) > before;) {
      request_.context.throw_if_stopped();
      std::vector<double> shares(tree.variable_count());
      for (const uint32_t node : nodes) {
        for (const uint32_t variable : tree.scope(node)) shares[variable] += open[variable] ? entries[node] : 0;
      }
      const auto best = static_cast<uint32_t>(std::max_element(shares.begin(), shares.end()) - shares.begin());
      if (shares.empty() || shares[best] == 0) break;
      conditioned.push_back(best);
      open[best] = false;
      slices *= tree.cardinality(best);
      for (const uint32_t node : nodes) {
        const Scope scope = tree.scope(node);
        if (std::find(scope.begin(), scope.end(), best) != scope.end()) entries[node] /= tree.cardinality(best);
      }
      if (slices * total() > 2 * kMostSlowdown * before) return plan.conditioned;
    }
    return conditioned;
  }

  const PlanRequest& request_;
  const plugin::Problem& problem_;
  std::vector<uint32_t> maximised_;
  core::Order order_;
  Plan sliced_;
};

}  // namespace

Plan make_plan(const PlanRequest& request) { return Planner(request).plan(); }

// A joint lists its live entries, and three sets of domains each list the states of the largest variable.
double planning_bytes(const plugin::Problem& problem) {
  const Graph graph(problem.graph);
  const auto joints = static_cast<double>((problem.outputs & MRF_JOINTS) != 0 ? problem.joint_total() : 0);
  return 200 * (static_cast<double>(graph.variable_count) + graph.factor_count) + 16 * joints +
         12.0 * core::most_states(graph);
}

double state_bytes(const plugin::Problem& problem, double entries) {
  return core::Arena::bytes_for(entries + 8) + 4.0 * problem.graph->variable_count + 256;
}

}  // namespace mrf::junction_tree
