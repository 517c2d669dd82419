#include "plugins/gibbs/statistics.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mrf::gibbs {
namespace {

// The sum of n_i (m_i - p)^2.
double scatter(const ChainStatistics& statistics, size_t state) {
  return std::max(0.0, statistics.squares[state] - statistics.visits[state] * statistics.mean(state));
}

}  // namespace

void TableSums::drain_into(TableSums& total) {
  for (size_t i = 0; i < counts.size(); ++i) total.counts[i] += std::exchange(counts[i], 0);
  for (size_t i = 0; i < joints.size(); ++i) total.joints[i] += std::exchange(joints[i], 0);
}

void ChainStatistics::clear() {
  for (const std::span<double> sums : {std::span(visits), {squares}, {tables.counts}, {tables.joints}}) {
    std::fill(sums.begin(), sums.end(), 0.0);
  }
  draws = segments = 0;
}

double ChainStatistics::standard_error(size_t state) const {
  return segments < 2 ? 0.5 : std::sqrt(scatter(*this, state) / (segments - 1) / draws);
}

Diagnostics diagnose(const Graph& graph, const Target& target, const ChainStatistics& statistics) {
  constexpr double kRounding = 1e-10;    // A smaller variance is lost in the rounding of the sums.
  constexpr double kLeastWithin = 1e-6;  // Keeps R-hat finite.
  Diagnostics worst;
  double between = 0;  // The greatest share of an indicator's variance that lies between segments.
  double free_count = 0;
  double constant_count = 0;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (target.observes(variable) || graph.cardinalities[variable] == 1) continue;
    ++free_count;
    for (size_t state = graph.state_starts[variable]; state < graph.state_starts[variable + 1]; ++state) {
      const double variance = statistics.mean(state) * (1 - statistics.mean(state));
      if (variance > kRounding) between = std::max(between, scatter(statistics, state) / statistics.draws / variance);
      if (statistics.visits[state] > statistics.draws - 0.5) ++constant_count;
      worst.standard_error = std::max(worst.standard_error, statistics.standard_error(state));
    }
  }
  if (statistics.segments < 2 && free_count > 0) between = 1;
  worst.r_hat = 1 / std::sqrt(std::max(1 - between, kLeastWithin));
  worst.effective_size =
      between == 0 ? statistics.draws : std::clamp((statistics.segments - 1) / between, 1.0, statistics.draws);
  worst.constant_share = constant_count / std::max(free_count, 1.0);
  return worst;
}

}  // namespace mrf::gibbs
