#include "host/runtime/session/answer_check.h"

#include <bit>
#include <cmath>
#include <tuple>

#include "mrf/plugin/inference.hpp"

namespace mrf::runtime {
namespace {

// Adding one to an exponent of all ones carries into the sign bit. Without a branch, the loop is vectorised.
bool all_finite(const double* values, size_t count) {
  uint64_t carries = 0;
  for (size_t i = 0; i < count; ++i) carries |= (std::bit_cast<uint64_t>(values[i]) & (0x7FFULL << 52)) + (1ULL << 52);
  return carries >> 63 == 0;
}

bool all_in_range(const Graph& graph, const int32_t* assignments, size_t count, int32_t least) {
  bool in_range = true;
  for (size_t row = 0; row < count; ++row, assignments += graph.variable_count) {
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      in_range &= (assignments[variable] >= least) &
                  (assignments[variable] < static_cast<int32_t>(graph.cardinalities[variable]));
    }
  }
  return in_range;
}

const char* find_best_fault(const mrf_problem& problem, const Graph& graph, const mrf_answer& answer) {
  if (answer.best_count == 0 || answer.best_count > problem.best_count)
    return "its number of best assignments is wrong";
  if (!all_finite(answer.best_log_measures, answer.best_count))
    return "the log measure of a best assignment is not finite";
  bool in_range = all_in_range(graph, answer.best, answer.best_count, problem.maximised_count > 0 ? MRF_UNOBSERVED : 0);
  for (size_t rank = 0; rank < answer.best_count; ++rank) {
    for (const uint32_t variable : Scope(problem.maximised, problem.maximised_count)) {
      in_range &= answer.best[rank * graph.variable_count + variable] >= 0;
    }
  }
  return in_range ? nullptr : "a best assignment has a state that is out of range";
}

auto arrays_of(const mrf_answer& answer) {
  return std::tie(answer.marginals, answer.marginal_errors, answer.counts, answer.joints, answer.best,
                  answer.best_log_measures, answer.samples);
}

}  // namespace

const char* find_fault(const mrf_problem& problem, const mrf_query& query, const mrf_answer& room,
                       const mrf_answer& answer) {
  const Graph graph(problem.graph);
  const auto has = [&](mrf_outputs outputs) { return (answer.outputs & outputs) != 0; };
  if (arrays_of(answer) != arrays_of(room)) return "it changed where the answer's arrays point";
  if ((answer.outputs & query.outputs) != query.outputs) return "it left out an output that was asked for";
  if (has((MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS | MRF_BEST | MRF_SAMPLES) & ~query.outputs) ||
      (has(MRF_MARGINAL_ERRORS) && answer.marginal_errors == nullptr)) {
    return "it claims an array that it had no room for";
  }
  if (answer.quality < MRF_EXACT || answer.quality > MRF_UNCONVERGED) return "its answer has no quality";
  if (has(MRF_LOG_Z) && !std::isfinite(answer.log_z)) return "its log Z is not finite";
  for (const double number :
       {answer.log_z_error, answer.log_z_lower_bound, answer.log_z_upper_bound, answer.best_upper_bound}) {
    if (std::isnan(number)) return "a bound or a standard error is NaN";
  }
  if (has(MRF_MARGINALS) && !all_finite(answer.marginals, graph.state_total())) return "a marginal is not finite";
  if (has(MRF_MARGINAL_ERRORS) && !all_finite(answer.marginal_errors, graph.state_total()))
    return "a standard error is not finite";
  if (has(MRF_COUNTS) && !all_finite(answer.counts, graph.entry_total())) return "a count is not finite";
  if (has(MRF_JOINTS) && !all_finite(answer.joints, plugin::Problem(&problem).joint_total()))
    return "a joint probability is not finite";
  if (has(MRF_SAMPLES) && !all_in_range(graph, answer.samples, query.sample_count, 0))
    return "a sample has a state that is out of range";
  return has(MRF_BEST) ? find_best_fault(problem, graph, answer) : nullptr;
}

}  // namespace mrf::runtime
