#include "plugins/gibbs/tally.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mrf::gibbs {
namespace {

// The sum of n_i (m_i - p)^2.
double scatter(const Tally& tally, size_t state) {
  return std::max(0.0, tally.squares[state] - tally.visits[state] * tally.mean(state));
}

}  // namespace

void TableSums::drain_into(TableSums& total) {
  for (size_t i = 0; i < counts.size(); ++i) total.counts[i] += std::exchange(counts[i], 0);
  for (size_t i = 0; i < joints.size(); ++i) total.joints[i] += std::exchange(joints[i], 0);
}

void Tally::clear() {
  for (const std::span<double> sums : {std::span(visits), {squares}, {tables.counts}, {tables.joints}}) {
    std::fill(sums.begin(), sums.end(), 0.0);
  }
  draws = segments = 0;
}

double Tally::standard_error(size_t state) const {
  return segments < 2 ? 0.5 : std::sqrt(scatter(*this, state) / (segments - 1) / draws);
}

Diagnosis diagnose(const Graph& graph, const Target& target, const Tally& tally) {
  constexpr double kRounding = 1e-10;    // A smaller variance is lost in the rounding of the sums.
  constexpr double kLeastWithin = 1e-6;  // Keeps R-hat finite.
  Diagnosis worst;
  double between = 0;  // The greatest share of an indicator's variance that lies between segments.
  double free_count = 0;
  double still_count = 0;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (target.observes(variable) || graph.cardinalities[variable] == 1) continue;
    ++free_count;
    for (size_t state = graph.state_starts[variable]; state < graph.state_starts[variable + 1]; ++state) {
      const double variance = tally.mean(state) * (1 - tally.mean(state));
      if (variance > kRounding) between = std::max(between, scatter(tally, state) / tally.draws / variance);
      if (tally.visits[state] > tally.draws - 0.5) ++still_count;
      worst.standard_error = std::max(worst.standard_error, tally.standard_error(state));
    }
  }
  if (tally.segments < 2 && free_count > 0) between = 1;
  worst.r_hat = 1 / std::sqrt(std::max(1 - between, kLeastWithin));
  worst.effective_size = between == 0 ? tally.draws : std::clamp((tally.segments - 1) / between, 1.0, tally.draws);
  worst.still_share = still_count / std::max(free_count, 1.0);
  return worst;
}

}  // namespace mrf::gibbs
