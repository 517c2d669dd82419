#include "plugins/gibbs/averages.h"

#include <algorithm>
#include <numeric>

namespace mrf::gibbs {
namespace {

void write_marginals(const Graph& graph, const Target& target, const ChainStatistics& statistics, mrf_answer& answer) {
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    const std::span<const double> visits = graph.states_of(variable, statistics.visits.data());
    const double total = std::accumulate(visits.begin(), visits.end(), 0.0);
    const int32_t known = visits.size() == 1 ? 0 : target.evidence[variable];
    for (int32_t state = 0; static_cast<size_t>(state) < visits.size(); ++state) {
      const size_t index = graph.state_starts[variable] + state;
      answer.marginals[index] = known < 0 ? visits[state] / total : state == known ? 1 : 0;
      if (answer.marginal_errors != nullptr)
        answer.marginal_errors[index] = known < 0 ? statistics.standard_error(index) : 0;
    }
  }
  if (answer.marginal_errors != nullptr) answer.outputs |= MRF_MARGINAL_ERRORS;
}

}  // namespace

void write_averages(const Graph& graph, const Target& target, const ChainStatistics& statistics, mrf_outputs outputs,
                    mrf_answer& answer) {
  const auto mean = [&](double sum) { return sum / statistics.draws; };
  if ((outputs & MRF_MARGINALS) != 0) write_marginals(graph, target, statistics, answer);
  if ((outputs & MRF_COUNTS) != 0)
    std::transform(statistics.tables.counts.begin(), statistics.tables.counts.end(), answer.counts, mean);
  if ((outputs & MRF_JOINTS) != 0)
    std::transform(statistics.tables.joints.begin(), statistics.tables.joints.end(), answer.joints, mean);
}

}  // namespace mrf::gibbs
