// The transition matrix of a Gibbs sweep.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <string>

#include "core/log_space.h"
#include "host/cli/chain/markov_chain.h"
#include "mrf/plugin/error.hpp"

namespace mrf::cli {
namespace {

// Zeros may leave few states in the chain, but every assignment has to be looked at.
constexpr double kMostAssignmentsToList = 1 << 22;

[[noreturn]] void refuse_large_chain() {
  throw Error(MRF_TOO_LARGE,
              "the model is too large for its Gibbs matrix, which has a row for each possible assignment "
              "and at most " +
                  std::to_string(kMostChainStates) + " rows; observe some variables");
}

// Returns their log measures.
std::vector<double> list_possible_assignments(const Graph& graph, const double* log_tables, const int32_t* evidence,
                                              std::vector<std::vector<int32_t>>& assignments) {
  std::vector<int32_t> assignment(graph.variable_count);
  std::vector<uint32_t> free;
  double count = 1;
  for (uint32_t variable = graph.variable_count; variable-- > 0;) {
    if (evidence != nullptr && evidence[variable] >= 0) {
      assignment[variable] = evidence[variable];
    } else if (graph.cardinalities[variable] > 1) {
      free.push_back(variable);
      count *= graph.cardinalities[variable];
    }
  }
  if (count > kMostAssignmentsToList) refuse_large_chain();
  std::vector<double> logs;
  for (; count > 0; --count) {
    if (const double log = graph.log_measure(log_tables, assignment.data()); log != core::kLogZero) {
      if (logs.size() == kMostChainStates) refuse_large_chain();
      logs.push_back(log);
      assignments.push_back(assignment);
    }
    for (const uint32_t variable : free) {
      if (static_cast<uint32_t>(++assignment[variable]) < graph.cardinalities[variable]) break;
      assignment[variable] = 0;
    }
  }
  if (logs.empty()) throw_impossible();
  return logs;
}

// The sets of assignments that differ only within the block.
std::vector<std::vector<uint32_t>> alternatives(const std::vector<std::vector<int32_t>>& assignments, Scope block) {
  std::map<std::vector<int32_t>, std::vector<uint32_t>> by_rest;
  for (uint32_t state = 0; state < assignments.size(); ++state) {
    std::vector<int32_t> rest = assignments[state];
    for (const uint32_t variable : block) rest[variable] = 0;
    by_rest[std::move(rest)].push_back(state);
  }
  std::vector<std::vector<uint32_t>> sets;
  for (auto& [rest, set] : by_rest) sets.push_back(std::move(set));
  return sets;
}

}  // namespace

// Redrawing a block pools the chance of each set of alternatives, and shares it out in proportion to their measures.
GibbsChain gibbs_chain(const Graph& graph, const double* log_tables, const int32_t* evidence,
                       std::vector<std::vector<uint32_t>> blocks) {
  GibbsChain chain;
  const std::vector<double> measures = list_possible_assignments(graph, log_tables, evidence, chain.assignments);
  const size_t states = chain.matrix.states = measures.size();
  if (blocks.empty()) {
    for (uint32_t v = 0; v < graph.variable_count; ++v) {
      const auto moves = [&](const std::vector<int32_t>& assignment) {
        return assignment[v] != chain.assignments[0][v];
      };
      if (std::any_of(chain.assignments.begin(), chain.assignments.end(), moves)) blocks.push_back({v});
    }
  }
  std::vector<double>& logs = chain.matrix.entries;
  logs.assign(states * states, core::kLogZero);
  for (size_t state = 0; state < states; ++state) logs[state * states + state] = 0;
  for (const std::vector<uint32_t>& block : blocks) {
    for (const std::vector<uint32_t>& set : alternatives(chain.assignments, block)) {
      double total = core::kLogZero;
      for (const uint32_t state : set) total = core::log_add(total, measures[state]);
      for (double* row = logs.data(); row != logs.data() + logs.size(); row += states) {
        double pooled = core::kLogZero;
        for (const uint32_t state : set) pooled = core::log_add(pooled, row[state]);
        for (const uint32_t state : set) row[state] = pooled + (measures[state] - total);
      }
    }
  }
  for (double& entry : chain.matrix.entries) {
    const double least = entry == core::kLogZero ? 0 : std::numeric_limits<double>::min();
    chain.rounded_up |= std::exp(entry) < least;
    entry = std::max(std::exp(entry), least);
  }
  return chain;
}

}  // namespace mrf::cli
