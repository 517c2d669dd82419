#include "plugins/chain/paths.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <variant>

#include "core/graph/network.h"
#include "mrf/plugin/error.hpp"

namespace mrf::chain {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

// A segment's rows stay in the cache while its transitions are counted.
constexpr uint32_t kLongestSegment = 128;
constexpr size_t kWorkBetweenChecks = size_t{1} << 21;

// Two variables, of which the second or both may be kNone.
using Pair = std::array<uint32_t, 2>;

[[noreturn]] void refuse(const char* reason) {
  throw Error(MRF_UNSUPPORTED, std::string("the network is not a chain: ") + reason);
}

// For a factor that is at most pairwise. Variables of one state are left out: they change nothing in a table's layout.
Pair effective_scope(const Graph& graph, uint32_t factor) {
  Pair scope = {kNone, kNone};
  size_t size = 0;
  for (const uint32_t variable : graph.scope(factor)) {
    if (graph.cardinalities[variable] > 1) scope[size++] = variable;
  }
  return scope;
}

// The step of each variable. Each path is walked from its lower-numbered end.
std::vector<uint32_t> walk_paths(const Graph& graph) {
  const auto found = core::path_neighbours(graph);
  if (const auto* fault = std::get_if<core::NotPaths>(&found)) {
    refuse(*fault == core::NotPaths::kWideFactor ? "a factor has more than two variables"
                                                 : "a variable has more than two neighbours");
  }
  const auto& neighbours = std::get<core::Adjacency>(found);
  std::vector<uint32_t> step_of(graph.variable_count, kNone);
  uint32_t steps = 0;
  for (uint32_t end = 0; end < graph.variable_count; ++end) {
    if (step_of[end] != kNone || neighbours[end].size() == 2) continue;
    for (uint32_t next = end; next != kNone;) {
      const uint32_t variable = std::exchange(next, kNone);
      step_of[variable] = steps++;
      for (const uint32_t other : neighbours[variable]) {
        if (step_of[other] == kNone) next = other;
      }
    }
  }
  if (steps != graph.variable_count) refuse("it has a cycle");
  return step_of;
}

template <class T>
BySteps<T> group(const std::vector<std::pair<uint32_t, T>>& items, size_t step_count) {
  BySteps<T> lists{std::vector<uint32_t>(step_count + 1), std::vector<T>(items.size())};
  for (const auto& item : items) ++lists.starts[item.first];
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  for (auto item = items.rbegin(); item != items.rend(); ++item)
    lists.values[--lists.starts[item->first]] = item->second;
  return lists;
}

void place_factors(const Graph& graph, const std::vector<uint32_t>& step_of, Paths& paths) {
  std::vector<std::pair<uint32_t, uint64_t>> unary;
  std::vector<std::pair<uint32_t, Transition>> pairwise;
  unary.reserve(step_of.size());
  pairwise.reserve(step_of.size());
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const uint64_t start = graph.table_starts[graph.factor_tables[factor]];
    const auto [first, second] = effective_scope(graph, factor);
    if (first == kNone) {
      paths.constants.push_back(start);
    } else if (second == kNone) {
      unary.emplace_back(step_of[first], start);
    } else {
      pairwise.emplace_back(std::max(step_of[first], step_of[second]),
                            Transition{start, step_of[first] > step_of[second]});
    }
  }
  paths.unary_tables = group(unary, step_of.size());
  paths.transitions = group(pairwise, step_of.size());
}

void cut_segments(Paths& paths) {
  size_t work = 0;
  for (uint32_t step = 0; step < paths.steps.size(); ++step) {
    const auto tables = paths.transitions[step];
    const uint32_t states = paths.steps[step].states;
    const uint32_t previous_states = tables.empty() ? 0 : paths.steps[step - 1].states;
    const size_t link = padded(previous_states) * padded(states);
    paths.largest_link = std::max(paths.largest_link, link);
    work += link + padded(states);

    const bool checks_stop = work >= kWorkBetweenChecks;
    if (checks_stop) work = 0;
    if (!checks_stop && !tables.empty() && paths.segments.back().count < kLongestSegment &&
        std::ranges::equal(tables, paths.transitions[step - 1])) {
      ++paths.segments.back().count;
    } else {
      paths.segments.push_back({step, 1, previous_states, states, checks_stop});
    }
  }
}

}  // namespace

Paths::Paths(const Graph& graph) {
  const std::vector<uint32_t> step_of = walk_paths(graph);
  steps.resize(step_of.size());
  for (uint32_t variable = 0; variable < step_of.size(); ++variable) {
    steps[step_of[variable]] = {variable, graph.cardinalities[variable], 0};
  }
  for (Step& step : steps) {
    step.row = std::exchange(row_total, row_total + padded(step.states));
    widest_row = std::max(widest_row, padded(step.states));
  }
  place_factors(graph, step_of, *this);
  cut_segments(*this);
}

}  // namespace mrf::chain
