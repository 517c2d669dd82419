#include "plugins/gibbs/averages.h"

#include <algorithm>
#include <numeric>

namespace mrf::gibbs {
namespace {

void write_marginals(const Graph& graph, const Target& target, const Tally& tally, mrf_answer& answer) {
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    const std::span<const double> visits = graph.states_of(variable, tally.visits.data());
    const double total = std::accumulate(visits.begin(), visits.end(), 0.0);
    const int32_t known = visits.size() == 1 ? 0 : target.evidence[variable];
    for (int32_t state = 0; static_cast<size_t>(state) < visits.size(); ++state) {
      const size_t index = graph.state_starts[variable] + state;
      answer.marginals[index] = known < 0 ? visits[state] / total : state == known ? 1 : 0;
      if (answer.marginal_errors != nullptr)
        answer.marginal_errors[index] = known < 0 ? tally.standard_error(index) : 0;
    }
  }
  if (answer.marginal_errors != nullptr) answer.outputs |= MRF_MARGINAL_ERRORS;
}

}  // namespace

void write_averages(const Graph& graph, const Target& target, const Tally& tally, mrf_outputs outputs,
                    mrf_answer& answer) {
  const auto mean = [&](double sum) { return sum / tally.draws; };
  if ((outputs & MRF_MARGINALS) != 0) write_marginals(graph, target, tally, answer);
  if ((outputs & MRF_COUNTS) != 0)
    std::transform(tally.tables.counts.begin(), tally.tables.counts.end(), answer.counts, mean);
  if ((outputs & MRF_JOINTS) != 0)
    std::transform(tally.tables.joints.begin(), tally.tables.joints.end(), answer.joints, mean);
}

}  // namespace mrf::gibbs
