// The arrays of an answer, listed once. Whatever makes room for them, checks them or sends them goes by this list.
#pragma once

#include <tuple>

#include "mrf/plugin/inference.hpp"

namespace mrf::core {

inline constexpr mrf_outputs kArrayOutputs =
    MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS | MRF_BEST | MRF_SAMPLES | MRF_HESSIAN_PRODUCT;

// The length of each array in the answer to one query; 0 for those that are not among `outputs`.
struct AnswerShape {
  [[gnu::always_inline]] AnswerShape(const plugin::Problem& problem, mrf_outputs outputs, size_t best_count,
                                     size_t sample_count) {
    const mrf_graph& graph = *problem.graph;
    const auto with = [&](mrf_outputs output, size_t length) { return (outputs & output) != 0 ? length : 0; };
    marginals = with(MRF_MARGINALS, graph.state_starts[graph.variable_count]);
    marginal_errors = with(MRF_MARGINAL_ERRORS, graph.state_starts[graph.variable_count]);
    counts = with(MRF_COUNTS, graph.table_starts[graph.table_count]);
    joints = (outputs & MRF_JOINTS) != 0 ? problem.joint_total() : 0;
    best_log_measures = with(MRF_BEST, best_count);
    best = best_log_measures * graph.variable_count;
    samples = with(MRF_SAMPLES, sample_count * graph.variable_count);
    hessian_product = with(MRF_HESSIAN_PRODUCT, graph.table_starts[graph.table_count]);
  }

  size_t marginals, marginal_errors, counts, joints, best_log_measures, best, samples, hessian_product;
};

// Calls visit(output, its array in `answer`, the array's length, what a message calls one of its values).
template <class Answer, class Visit>
void for_each_array(Answer& answer, const AnswerShape& shape, const Visit& visit) {
  visit(MRF_MARGINALS, answer.marginals, shape.marginals, "a marginal");
  visit(MRF_MARGINAL_ERRORS, answer.marginal_errors, shape.marginal_errors, "a standard error");
  visit(MRF_COUNTS, answer.counts, shape.counts, "a count");
  visit(MRF_JOINTS, answer.joints, shape.joints, "a joint probability");
  visit(MRF_BEST, answer.best_log_measures, shape.best_log_measures, "the log measure of a best assignment");
  visit(MRF_BEST, answer.best, shape.best, "a best assignment");
  visit(MRF_SAMPLES, answer.samples, shape.samples, "a sample");
  visit(MRF_HESSIAN_PRODUCT, answer.hessian_product, shape.hessian_product, "an entry of the Hessian product");
}

// Where they point.
inline auto arrays_of(const mrf_answer& answer) {
  return std::tuple(answer.marginals, answer.marginal_errors, answer.counts, answer.joints, answer.best,
                    answer.best_log_measures, answer.samples, answer.hessian_product);
}

// The length of each array for one row of a batch. Counts that are summed belong to no row.
struct RowShape {
  RowShape(const Graph& graph, const mrf_batch& batch)
      : marginals((batch.outputs & MRF_MARGINALS) != 0 ? graph.state_total() : 0),
        counts((batch.outputs & MRF_COUNTS) != 0 && batch.weights == nullptr ? graph.entry_total() : 0),
        best_log_measures((batch.outputs & MRF_BEST) != 0 ? 1 : 0),
        best(best_log_measures * graph.variable_count),
        summed_counts((batch.outputs & MRF_COUNTS) != 0 && batch.weights != nullptr ? graph.entry_total() : 0) {}

  size_t bytes() const {
    return sizeof(double) * (1 + marginals + counts + best_log_measures) + sizeof(int32_t) * (1 + best);
  }

  size_t marginals, counts, best_log_measures, best;
  size_t summed_counts;  // For the whole batch.
};

// Calls visit(a member of mrf_batch_answer, that array's length for one row).
template <class Visit>
void for_each_row_array(const RowShape& shape, const Visit& visit) {
  visit(&mrf_batch_answer::statuses, size_t{1});
  visit(&mrf_batch_answer::log_z, size_t{1});
  visit(&mrf_batch_answer::marginals, shape.marginals);
  visit(&mrf_batch_answer::counts, shape.counts);
  visit(&mrf_batch_answer::best_log_measures, shape.best_log_measures);
  visit(&mrf_batch_answer::best, shape.best);
}

// An empty answer to one query, whose arrays are those of one row. A plugin may fill any that is not null.
inline mrf_answer row_of(const mrf_batch_answer& answer, const RowShape& shape, size_t row) {
  const auto part = [&](auto* array, size_t length) { return length > 0 ? array + row * length : nullptr; };
  auto one = sized<mrf_answer>();
  one.marginals = part(answer.marginals, shape.marginals);
  one.counts = shape.summed_counts > 0 ? answer.counts : part(answer.counts, shape.counts);
  one.best_log_measures = part(answer.best_log_measures, shape.best_log_measures);
  one.best = part(answer.best, shape.best);
  return one;
}

}  // namespace mrf::core
