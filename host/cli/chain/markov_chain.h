// Finite Markov chains, small enough to write down: where they settle, and how soon.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::cli {

// The work grows with the cube of the states.
inline constexpr uint32_t kMostChainStates = 1024;

// Row `from` is the distribution of the next state.
struct TransitionMatrix {
  uint32_t states = 0;
  std::vector<double> entries;

  double operator()(size_t from, size_t to) const { return entries[from * states + to]; }
  std::span<const double> row(size_t from) const { return std::span(entries).subspan(from * states, states); }
};

// States that all reach each other, and that the chain never leaves.
struct ClosedClass {
  std::vector<uint32_t> states;
  uint32_t period = 1;
  std::vector<double> stationary;  // Over all the chain's states. Every stationary distribution is a mixture of these.
};

// In the order of their first states. There is at least one.
std::vector<ClosedClass> closed_classes(const TransitionMatrix& matrix);

// Whether some power of the matrix is positive everywhere.
inline bool is_regular(std::span<const ClosedClass> classes) {
  return classes[0].states.size() == classes[0].stationary.size() && classes[0].period == 1;
}

// The fewest steps that bring the chain within a total variation `distance` of `stationary` from every start; nothing
// if kMostMixingSteps do not.
inline constexpr uint64_t kMostMixingSteps = uint64_t{1} << 50;
std::optional<uint64_t> mixing_steps(const TransitionMatrix& matrix, std::span<const double> stationary,
                                     double distance);

// One sweep of a Gibbs sampler, over the assignments that have a positive measure and agree with the evidence.
struct GibbsChain {
  TransitionMatrix matrix;
  std::vector<std::vector<int32_t>> assignments;  // The last variable runs fastest.
  bool rounded_up = false;                        // Some transition was too rare for a double, and is the least one.
};

// The sweep redraws each of `blocks` in turn; they are disjoint. With none, it redraws each variable in turn.
// `evidence` may be null. Throws MRF_TOO_LARGE or MRF_IMPOSSIBLE.
GibbsChain gibbs_chain(const Graph& graph, const double* log_tables, const int32_t* evidence,
                       std::vector<std::vector<uint32_t>> blocks = {});

}  // namespace mrf::cli
