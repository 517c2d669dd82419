#include "plugins/enumeration/assignment_tree.h"

#include <algorithm>

#include "core/parallel.h"

namespace mrf::enumeration {
namespace {

constexpr uint32_t kFixed = UINT32_MAX;

}  // namespace

std::vector<uint32_t> free_variables(const plugin::Problem& problem) {
  const Graph graph(problem.graph);
  std::vector<uint32_t> free;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    const bool observed = problem.evidence != nullptr && problem.evidence[variable] != MRF_UNOBSERVED;
    if (!observed && graph.cardinalities[variable] > 1) free.push_back(variable);
  }
  const std::vector<uint32_t> summed = problem.summed_variables();
  std::stable_partition(free.begin(), free.end(),
                        [&](uint32_t variable) { return !std::binary_search(summed.begin(), summed.end(), variable); });
  return free;
}

AssignmentTree::AssignmentTree(const plugin::Problem& problem, std::vector<uint32_t> free, size_t block_goal)
    : graph(problem.graph), order(std::move(free)), outer_count(order.size()) {
  while (outer_count > 0 && block < block_goal &&
         block * graph.cardinalities[order[outer_count - 1]] <= 16 * block_goal) {
    block *= graph.cardinalities[order[--outer_count]];
  }
  complete.resize(outer_count + 1);
  leaves_below.assign(outer_count + 1, 1);
  for (size_t level = outer_count; level-- > 0;)
    leaves_below[level] = leaves_below[level + 1] * graph.cardinalities[order[level]];

  std::vector<uint32_t> positions(graph.variable_count, kFixed);
  for (uint32_t position = 0; position < order.size(); ++position) positions[order[position]] = position;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    add_term(MRF_COUNTS, graph.table_starts[graph.factor_tables[factor]], graph.scope(factor), positions);
  }
  for (uint32_t variable = 0; (problem.outputs & MRF_MARGINALS) != 0 && variable < graph.variable_count; ++variable) {
    add_term(MRF_MARGINALS, graph.state_starts[variable], {&variable, 1}, positions);
  }
  size_t start = 0;
  for (uint32_t joint = 0; joint < problem.joint_count; ++joint) {
    add_term(MRF_JOINTS, start, problem.joint(joint), positions);
    start += graph.table_size(problem.joint(joint));
  }
}

void AssignmentTree::add_term(mrf_outputs output, size_t start, Scope scope, const std::vector<uint32_t>& positions) {
  std::vector<Axis> fixed;
  std::vector<Axis> outer;
  std::vector<Axis> inner;
  for (size_t position = outer_count; position < order.size(); ++position) inner.push_back({order[position], 0});
  bool wide = false;
  size_t stride = graph.table_size(scope);
  for (const uint32_t variable : scope) {
    stride /= graph.cardinalities[variable];
    if (positions[variable] == kFixed) {
      fixed.push_back({variable, stride});
    } else if (positions[variable] < outer_count) {
      outer.push_back({variable, stride});
    } else {
      inner[positions[variable] - outer_count].stride = stride;
      wide = true;
    }
  }
  if (!wide) inner.clear();
  if (!wide) widen(outer, positions);
  std::sort(outer.begin(), outer.end(), [&](Axis a, Axis b) { return positions[a.variable] < positions[b.variable]; });

  std::vector<uint32_t> variables;
  for (const Axis& axis : outer) variables.push_back(axis.variable);
  const auto [found, is_new] = groups_.try_emplace({variables, wide});
  Group& group = found->second;
  if (is_new) {
    for (auto variable = variables.rbegin(); variable != variables.rend(); ++variable) {
      group.outer.push_back({*variable, group.rows});
      group.rows *= graph.cardinalities[*variable];
    }
    group.width = wide ? block : 1;
    group.start = wide ? core::round_up(row_total, 8) : row_total;  // On a cache line.
    row_total = group.start + group.rows * group.width;
    complete[variables.empty() ? 0 : positions[variables.back()] + 1].push_back(&group);
  }
  term_work += static_cast<double>(group.rows * group.width);
  terms.push_back({output, start, std::move(fixed), &group, offsets_for(outer), offsets_for(inner)});
}

// Lets a pair also range over the variables in the band of its first one, while the group stays small. Several
// pairs then share a group, so that a node adds a few numbers rather than one for each variable above it.
void AssignmentTree::widen(std::vector<Axis>& outer, const std::vector<uint32_t>& positions) const {
  constexpr size_t kBand = 4;
  constexpr size_t kMostRows = 64;
  if (outer.size() != 2) return;
  const auto [first, last] = std::minmax(positions[outer[0].variable], positions[outer[1].variable]);
  size_t rows = size_t{graph.cardinalities[order[first]]} * graph.cardinalities[order[last]];
  const size_t band = first / kBand * kBand;
  for (size_t position = band; position < std::min<size_t>(band + kBand, last); ++position) {
    if (position == first || rows * graph.cardinalities[order[position]] > kMostRows) continue;
    rows *= graph.cardinalities[order[position]];
    outer.push_back({order[position], 0});
  }
}

const Offsets* AssignmentTree::offsets_for(const std::vector<Axis>& axes) {
  const auto [found, is_new] = offsets_.try_emplace(axes);
  size_t count = 1;
  for (const Axis& axis : axes) count *= graph.cardinalities[axis.variable];
  if (is_new) offset_total += count;
  return &found->second;
}

void AssignmentTree::compile() {
  for (auto& [axes, offsets] : offsets_) {
    offsets = {0};
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      const size_t faster = offsets.size();
      offsets.resize(faster * graph.cardinalities[axis->variable]);
      for (size_t i = faster; i < offsets.size(); ++i) offsets[i] = offsets[i - faster] + axis->stride;
    }
  }
}

void AssignmentTree::decode(uint64_t number, int32_t* assignment) const {
  for (auto variable = order.rbegin(); variable != order.rend(); ++variable) {
    assignment[*variable] = static_cast<int32_t>(number % graph.cardinalities[*variable]);
    number /= graph.cardinalities[*variable];
  }
}

}  // namespace mrf::enumeration
