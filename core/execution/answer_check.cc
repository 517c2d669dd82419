#include "core/execution/answer_check.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "core/execution/outputs.h"

namespace mrf::core {
namespace {

// Adding one to an exponent of all ones carries into the sign bit. Without a branch, the loop is vectorised.
bool all_finite(const double* values, size_t count) {
  uint64_t carries = 0;
  for (size_t i = 0; i < count; ++i) carries |= (std::bit_cast<uint64_t>(values[i]) & (0x7FFULL << 52)) + (1ULL << 52);
  return carries >> 63 == 0;
}

// Only marginal MAP leaves a variable without a state, and only one that it sums out.
bool all_in_range(const plugin::Problem& problem, mrf_outputs output, const int32_t* states, size_t count) {
  const mrf_graph& graph = *problem.graph;
  const Scope maximised(problem.maximised, output == MRF_BEST ? problem.maximised_count : 0);
  const int32_t least = maximised.empty() ? 0 : MRF_UNOBSERVED;
  bool in_range = true;
  for (const int32_t* row = states; row != states + count; row += graph.variable_count) {
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      in_range &= (row[variable] >= least) & (row[variable] < static_cast<int32_t>(graph.cardinalities[variable]));
    }
    for (const uint32_t variable : maximised) in_range &= row[variable] >= 0;
  }
  return in_range;
}

std::string find_fault_in_arrays(const plugin::Problem& problem, const mrf_answer& answer, const AnswerShape& shape) {
  std::string fault;
  for_each_array(answer, shape, [&]<class T>(mrf_outputs output, const T* values, size_t length, const char* name) {
    if constexpr (std::is_same_v<T, double>) {
      if (length > 0 && !all_finite(values, length)) fault = name + std::string(" is not finite, or was never written");
    } else if (length > 0 && !all_in_range(problem, output, values, length)) {
      fault = name + std::string(" has a state that is out of range");
    }
  });
  return fault;
}

// Loose enough for a plugin that works in single precision.
constexpr double kSlack = 1e-3;

// Not finite if any of them is not. The partial sums do not wait for each other.
double sum_of(std::span<const double> values) {
  std::array<double, 16> sums{};
  for (; values.size() >= sums.size(); values = values.subspan(sums.size())) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += values[i];
  }
  return std::reduce(sums.begin(), sums.end(), std::reduce(values.begin(), values.end()));
}

bool sums_to(std::span<const double> values, double total) {
  return std::abs(sum_of(values) - total) <= kSlack * total;
}

// Each factor is at one of its entries, so the counts sum to the factors' weights.
bool are_counts(const Graph& graph, const double* counts) {
  if (graph.factor_weights == nullptr) return sums_to({counts, graph.entry_total()}, graph.factor_count);
  double gap = sum_of({counts, graph.entry_total()});
  double magnitude = 0;
  for (const double weight : std::span(graph.factor_weights, graph.factor_count)) {
    gap -= weight;
    magnitude += std::abs(weight);
  }
  return std::abs(gap) <= kSlack * magnitude;
}

constexpr const char* kBadCounts = "its counts are not finite, or do not sum to the number of factors";

bool agrees_with(const Graph& graph, const int32_t* evidence, const int32_t* assignment) {
  return evidence == nullptr ||
         std::equal(evidence, evidence + graph.variable_count, assignment,
                    [](int32_t seen, int32_t state) { return seen < 0 || state < 0 || seen == state; });
}

const char* find_fault_in_marginals(const mrf_graph& graph, const int32_t* evidence, const double* marginal) {
  for (uint32_t variable = 0; variable < graph.variable_count; marginal += graph.cardinalities[variable++]) {
    double sum = 0;
    double magnitude = 0;
    for (uint32_t state = 0; state < graph.cardinalities[variable]; ++state) {
      sum += marginal[state];
      magnitude += std::abs(marginal[state]);
    }
    if (sum < 1 - kSlack || magnitude > 1 + kSlack) return "a marginal does not sum to 1";
    const int32_t seen = evidence != nullptr ? evidence[variable] : MRF_UNOBSERVED;
    if (seen >= 0 && marginal[seen] < 1 - kSlack) return "a marginal ignores the evidence";
  }
  return nullptr;
}

// The other arrays are finite and in range.
const char* find_contradiction(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& answer) {
  const auto has = [&](mrf_outputs outputs) { return (answer.outputs & outputs) != 0; };
  const char* fault =
      has(MRF_MARGINALS) ? find_fault_in_marginals(*problem.graph, query.evidence, answer.marginals) : nullptr;
  if (fault != nullptr || !has(MRF_COUNTS | MRF_JOINTS | MRF_SAMPLES | MRF_BEST)) return fault;
  const Graph graph(problem.graph);
  if (has(MRF_COUNTS) && !are_counts(graph, answer.counts)) return kBadCounts;
  if (has(MRF_JOINTS) && !sums_to({answer.joints, problem.joint_total()}, problem.joint_count)) {
    return "a joint does not sum to 1";
  }
  for (size_t row = 0; has(MRF_SAMPLES) && row < query.sample_count; ++row) {
    if (!agrees_with(graph, query.evidence, answer.samples + row * graph.variable_count))
      return "a sample ignores the evidence";
  }
  if (has(MRF_BEST) && !agrees_with(graph, query.evidence, answer.best))
    return "its best assignment ignores the evidence";
  if (has(MRF_BEST) && problem.maximised_count == 0) {
    const double claimed = answer.best_log_measures[0];
    if (!(std::abs(graph.log_measure(query.log_tables, answer.best) - claimed) <= kSlack * (1 + std::abs(claimed)))) {
      return "its best assignment has another log measure than it says";
    }
  }
  return nullptr;
}

auto row_arrays_of(const mrf_batch_answer& answer) {
  return std::tie(answer.statuses, answer.log_z, answer.marginals, answer.counts, answer.best,
                  answer.best_log_measures);
}

const char* find_fault_in_claims(mrf_outputs asked, mrf_outputs filled, mrf_quality quality) {
  if ((filled & asked) != asked) return "it left out an output that was asked for";
  if ((filled & kArrayOutputs & ~asked) != 0) return "it claims an array that it had no room for";
  return quality < MRF_EXACT || quality > MRF_UNCONVERGED ? "its answer has no quality" : nullptr;
}

// Of consecutive rows that were answered.
std::string find_fault_in_rows(const plugin::Problem& problem, const RowShape& row, const mrf_batch_answer& answer,
                               size_t first, size_t count) {
  if ((answer.outputs & MRF_LOG_Z) != 0 && !all_finite(answer.log_z + first, count)) return "its log Z is not finite";
  AnswerShape shape(problem, 0, 0, 0);
  const bool claims = answer.quality != MRF_UNCONVERGED;
  shape.marginals = claims ? 0 : count * row.marginals;
  shape.counts = claims ? 0 : count * row.counts;
  // One sum for each row is all that can be afforded.
  for (size_t index = first; claims && index < first + count; ++index) {
    const mrf_answer one = row_of(answer, row, index);
    if (row.marginals > 0 && !sums_to({one.marginals, row.marginals}, problem.graph->variable_count)) {
      return "a marginal is not finite, or does not sum to 1";
    }
    if (row.counts > 0 && !are_counts(Graph(problem.graph), one.counts)) return kBadCounts;
  }
  shape.best_log_measures = count * row.best_log_measures;
  shape.best = count * row.best;
  return find_fault_in_arrays(problem, row_of(answer, row, first), shape);
}

void spoil_first_values(const mrf_answer& room, const AnswerShape& shape) {
  for_each_array(room, shape, []<class T>(mrf_outputs /*output*/, T* values, size_t length, const char* /*name*/) {
    if (length > 0) values[0] = std::is_same_v<T, double> ? std::numeric_limits<T>::quiet_NaN() : INT32_MIN;
  });
}

}  // namespace

void spoil_arrays(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& room) {
  spoil_first_values(room, {problem, query.outputs, 1, query.sample_count});
}

void spoil_arrays(const plugin::Problem& problem, const mrf_batch& batch, const mrf_batch_answer& room) {
  const RowShape shape(Graph(problem.graph), batch);
  const mrf_outputs outputs = batch.outputs & ~(shape.summed_counts > 0 ? MRF_COUNTS : 0);
  if (batch.row_count > 0) spoil_first_values(row_of(room, shape, 0), {problem, outputs, 1, 0});
}

std::string find_fault(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& room,
                       const mrf_answer& answer) {
  const auto has = [&](mrf_outputs outputs) { return (answer.outputs & outputs) != 0; };
  if (arrays_of(answer) != arrays_of(room)) return "it changed where the answer's arrays point";
  if (const char* fault = find_fault_in_claims(query.outputs, answer.outputs, answer.quality)) return fault;
  if (has(MRF_MARGINAL_ERRORS) && answer.marginal_errors == nullptr)
    return "it claims an array that it had no room for";
  if (has(MRF_LOG_Z) && !std::isfinite(answer.log_z)) return "its log Z is not finite";
  for (const double number :
       {answer.log_z_error, answer.log_z_lower_bound, answer.log_z_upper_bound, answer.best_upper_bound}) {
    if (std::isnan(number)) return "a bound or a standard error is NaN";
  }
  if (has(MRF_BEST) && (answer.best_count == 0 || answer.best_count > problem.best_count)) {
    return "its number of best assignments is wrong";
  }
  // An unconverged answer claims nothing.
  const bool claims = answer.quality != MRF_UNCONVERGED;
  AnswerShape shape(problem, answer.outputs, answer.best_count, query.sample_count);
  if (claims) shape.counts = 0;  // Their sum tells whether they are finite.
  if (std::string fault = find_fault_in_arrays(problem, answer, shape); !fault.empty()) return fault;
  const char* contradiction = claims ? find_contradiction(problem, query, answer) : nullptr;
  return contradiction != nullptr ? contradiction : "";
}

std::string find_fault(const plugin::Problem& problem, const mrf_batch& batch, const mrf_batch_answer& room,
                       const mrf_batch_answer& answer) {
  if (row_arrays_of(answer) != row_arrays_of(room)) return "it changed where the answer's arrays point";
  const RowShape shape(Graph(problem.graph), batch);
  if (!all_finite(answer.counts, shape.summed_counts)) return "a count is not finite";
  for (size_t first = 0, end = 0; first < batch.row_count; first = end) {
    const mrf_status status = answer.statuses[first];
    while (end < batch.row_count && answer.statuses[end] == status) ++end;
    if (status == MRF_IMPOSSIBLE || status == MRF_UNSUPPORTED) continue;
    if (status != MRF_OK) return "a row has a status that no row may have";
    if (const char* fault = find_fault_in_claims(batch.outputs, answer.outputs, answer.quality)) return fault;
    if (std::string fault = find_fault_in_rows(problem, shape, answer, first, end - first); !fault.empty())
      return fault;
  }
  return "";
}

}  // namespace mrf::core
