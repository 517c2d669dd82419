#include "core/execution/differences.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace mrf::core {
namespace {

constexpr double kRunsPerProduct = 3;

// The most that a log-value moves. The error in the counts is divided by it, so rougher counts need a longer step.
double step_for(mrf_kind kind) { return kind == MRF_KIND_EXACT ? 1e-5 : kind == MRF_KIND_APPROXIMATE ? 1e-2 : 0.2; }

}  // namespace

mrf_problem problem_of_differences(mrf_problem problem) {
  problem.outputs = (problem.outputs & ~MRF_HESSIAN_PRODUCT) | MRF_COUNTS;
  problem.table_promise = std::min<mrf_table_promise>(problem.table_promise, MRF_ZEROS_STAY);
  problem.run_count *= kRunsPerProduct;
  return problem;
}

mrf_estimate estimate_of_differences(mrf_estimate estimate, const mrf_graph& graph) {
  estimate.seconds *= kRunsPerProduct;
  estimate.state_bytes += 16 * static_cast<double>(graph.table_starts[graph.table_count]);
  return estimate;
}

void answer_by_differences(const Graph& graph, mrf_kind kind, plugin::Context context, const mrf_query& query,
                           mrf_answer& answer, const std::function<void(const mrf_query&, mrf_answer&)>& run) {
  mrf_query rest = query;
  rest.outputs &= ~MRF_HESSIAN_PRODUCT;
  rest.direction = nullptr;
  answer.quality = MRF_EXACT;
  if (rest.outputs != 0) run(rest, answer);

  const size_t entries = graph.entry_total();
  double longest = 1e-300;
  for (size_t entry = 0; entry < entries; ++entry) {
    if (std::isfinite(query.log_tables[entry])) longest = std::max(longest, std::abs(query.direction[entry]));
  }
  const double step = step_for(kind) / longest;
  std::vector<double> moved(entries + 1);  // One to spare, so that neither array is null.
  std::vector<double> counts(entries + 1);
  rest.outputs = MRF_COUNTS;
  rest.log_tables = moved.data();
  std::fill_n(answer.hessian_product, entries, 0.0);
  for (const double shift : {step, -step}) {
    for (size_t entry = 0; entry < entries; ++entry) {
      const double value = query.log_tables[entry];
      moved[entry] = std::isfinite(value) ? value + shift * query.direction[entry] : value;
    }
    auto side = sized<mrf_answer>();
    side.counts = counts.data();
    run(rest, side);
    answer.quality = std::max(answer.quality, side.quality);
    for (size_t entry = 0; entry < entries; ++entry) answer.hessian_product[entry] += counts[entry] / (2 * shift);
  }

  answer.outputs |= MRF_HESSIAN_PRODUCT;
  context.diagnose("counts_are_exact", answer.quality == MRF_EXACT ? 1 : 0);
  const bool is_noisy = kind == MRF_KIND_STOCHASTIC;
  answer.quality = std::max<mrf_quality>(answer.quality, is_noisy ? MRF_UNCONVERGED : MRF_CONVERGED);
  context.warn(is_noisy ? "The Hessian product is a difference of sampled counts, and its error is not known."
                        : "The Hessian product is a difference of counts, since the backend does not compute it.");
}

}  // namespace mrf::core
