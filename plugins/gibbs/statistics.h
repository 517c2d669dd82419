// What the chains saw, and how far to trust it.
//
// Each chain's kept sweeps are cut into segments. Segment i has n_i sweeps, and its estimate of one state's probability
// is m_i; over all S segments there are N draws, with mean p. Autocorrelation, and disagreement between chains, both
// show as spread between the segments:
//
//   B = sum n_i (m_i - p)^2 / (S - 1)       standard error = sqrt(B / N)       effective size = N p (1 - p) / B
//
// The indicator of the state varies by W = sum n_i m_i (1 - m_i) / N within segments and by p (1 - p) in all, and split
// R-hat is sqrt(p (1 - p) / W). All of it follows from two running sums, whatever the number of sweeps.
#pragma once

#include <cstdint>
#include <vector>

#include "core/aligned.h"
#include "plugins/gibbs/conditional.h"
#include "plugins/gibbs/sizing.h"

namespace mrf::gibbs {

// Sums over draws, each empty unless the problem wants it.
struct TableSums {
  explicit TableSums(const Sizes& sizes) : counts(sizes.count_total), joints(sizes.joint_total) {}

  // Adds them to `total`, and zeroes them.
  void drain_into(TableSums& total);

  core::Aligned<double> counts;  // By entry.
  core::Aligned<double> joints;
};

struct ChainStatistics {
  ChainStatistics(size_t states, const Sizes& sizes) : visits(states), squares(states), tables(sizes) {}

  std::vector<double> visits;   // By state: the sum of n_i m_i.
  std::vector<double> squares;  // By state: the sum of n_i m_i^2.
  TableSums tables;
  double draws = 0;
  double segments = 0;

  void clear();
  double mean(size_t state) const { return visits[state] / draws; }
  double standard_error(size_t state) const;
};

// The worst figures over the states of all unobserved variables.
struct Diagnostics {
  double r_hat = 1;
  double standard_error = 0;
  double effective_size = 0;  // At most the number of draws.
  double constant_share = 0;  // Of the variables, those that are expected to have kept one state throughout.
};

Diagnostics diagnose(const Graph& graph, const Target& target, const ChainStatistics& statistics);

}  // namespace mrf::gibbs
