#include "host/isolation/wire.h"

#include <algorithm>
#include <climits>

#include "core/execution/outputs.h"
#include "host/files/text.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

using google::protobuf::RepeatedField;

constexpr uint32_t kWireVersion = 1;

template <class T>
void put_array(const T* values, size_t count, RepeatedField<T>* field) {
  if (values == nullptr || count == 0) return;
  if (count > INT_MAX / sizeof(T)) fail(MRF_TOO_LARGE, "isolation cannot carry an array of over 2 GiB");
  field->Reserve(static_cast<int>(count));
  std::copy_n(values, count, field->AddNAlreadyReserved(static_cast<int>(count)));
}

template <class T>
void take_array(const RepeatedField<T>& field, size_t count, T* values) {
  if (static_cast<size_t>(field.size()) != count) fail(MRF_FAILED, "its worker sent an answer of the wrong shape");
  std::copy(field.begin(), field.end(), values);
}

template <class T>
const T* array_or_null(const RepeatedField<T>& field) {
  return field.empty() ? nullptr : field.data();
}

// A message's strings must be UTF-8, and a plugin's need not be.
std::string as_utf8(std::string text) {
  if (!files::is_utf8(text))
    std::replace_if(
        text.begin(), text.end(), [](unsigned char byte) { return byte > 127; }, '?');
  return text;
}

}  // namespace

void encode(const plugin::Problem& problem, proto::Problem& message) {
  const Graph graph(problem.graph);
  proto::Graph& structure = *message.mutable_graph();
  put_array(graph.cardinalities, graph.variable_count, structure.mutable_cardinalities());
  put_array(graph.scope_starts, graph.factor_count + size_t{1}, structure.mutable_scope_starts());
  put_array(graph.scopes, graph.scope_starts[graph.factor_count], structure.mutable_scopes());
  put_array(graph.factor_tables, graph.factor_count, structure.mutable_factor_tables());
  put_array(graph.table_starts, graph.table_count + size_t{1}, structure.mutable_table_starts());
  put_array(graph.factor_weights, graph.factor_count, structure.mutable_factor_weights());

  message.set_format_version(kWireVersion);
  message.set_outputs(problem.outputs);
  if (problem.joint_count > 0) {
    put_array(problem.joint_starts, problem.joint_count + size_t{1}, message.mutable_joint_starts());
    put_array(problem.joint_scopes, problem.joint_starts[problem.joint_count], message.mutable_joint_scopes());
  } else {
    message.add_joint_starts(0);
  }
  message.set_best_count(problem.best_count);
  put_array(problem.maximised, problem.maximised_count, message.mutable_maximised());
  message.set_memory_limit(problem.memory_limit);
  message.set_time_limit(problem.time_limit);
  message.set_run_count(problem.run_count);
  message.set_state_count(problem.state_count);
  message.set_wants_exact(problem.wants_exact != 0);
  message.set_batch_size(problem.batch_size);
  message.set_table_promise(static_cast<proto::Problem::TablePromise>(problem.table_promise));
  put_array(problem.log_tables, graph.entry_total(), message.mutable_log_tables());
  put_array(problem.evidence, graph.variable_count, message.mutable_evidence());
}

DecodedProblem::DecodedProblem(proto::Problem message) : message_(std::move(message)), state_starts_(1) {
  const proto::Graph& structure = message_.graph();
  for (const uint32_t states : structure.cardinalities()) state_starts_.push_back(state_starts_.back() + states);
  graph_ = {
      .size = sizeof(mrf_graph),
      .variable_count = static_cast<uint32_t>(structure.cardinalities_size()),
      .factor_count = static_cast<uint32_t>(structure.factor_tables_size()),
      .table_count = static_cast<uint32_t>(structure.table_starts_size() - 1),
      .cardinalities = array_or_null(structure.cardinalities()),
      .state_starts = state_starts_.data(),
      .scope_starts = array_or_null(structure.scope_starts()),
      .scopes = array_or_null(structure.scopes()),
      .factor_tables = array_or_null(structure.factor_tables()),
      .table_starts = array_or_null(structure.table_starts()),
      .factor_weights = array_or_null(structure.factor_weights()),
  };
  problem_ = {
      .size = sizeof(mrf_problem),
      .outputs = message_.outputs(),
      .graph = &graph_,
      .joint_count = static_cast<uint32_t>(message_.joint_starts_size() - 1),
      .joint_starts = array_or_null(message_.joint_starts()),
      .joint_scopes = array_or_null(message_.joint_scopes()),
      .best_count = message_.best_count(),
      .maximised_count = static_cast<uint32_t>(message_.maximised_size()),
      .maximised = array_or_null(message_.maximised()),
      .memory_limit = message_.memory_limit(),
      .time_limit = message_.time_limit(),
      .run_count = message_.run_count(),
      .state_count = message_.state_count(),
      .table_promise = message_.table_promise(),
      .log_tables = array_or_null(message_.log_tables()),
      .evidence = array_or_null(message_.evidence()),
      .wants_exact = message_.wants_exact() ? 1 : 0,
      .batch_size = message_.batch_size(),
  };
}

void encode(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& room, proto::Query& message) {
  const Graph graph(problem.graph);
  message.set_format_version(kWireVersion);
  message.set_outputs(query.outputs);
  message.set_wants_marginal_errors(room.marginal_errors != nullptr);
  if (problem.table_promise != MRF_TABLES_CONSTANT) {
    put_array(query.log_tables, graph.entry_total(), message.mutable_log_tables());
  }
  put_array(query.evidence, graph.variable_count, message.mutable_evidence());
  put_array(query.start, graph.variable_count, message.mutable_start());
  put_array(query.direction, graph.entry_total(), message.mutable_direction());
  message.set_seed(query.seed);
  message.set_sample_count(query.sample_count);
  message.set_continues(query.continues != 0);
}

mrf_query decode(const proto::Query& message, const mrf_problem& problem) {
  return {
      .size = sizeof(mrf_query),
      .outputs = message.outputs(),
      .log_tables = message.log_tables().empty() ? problem.log_tables : message.log_tables().data(),
      .evidence = array_or_null(message.evidence()),
      .start = array_or_null(message.start()),
      .seed = message.seed(),
      .sample_count = message.sample_count(),
      .continues = message.continues() ? 1 : 0,
      .direction = array_or_null(message.direction()),
  };
}

void encode(const mrf_estimate& estimate, proto::Estimate& message) {
  message.set_kind(static_cast<proto::Estimate::Kind>(estimate.kind));
  message.set_seconds(estimate.seconds);
  message.set_program_bytes(estimate.program_bytes);
  message.set_state_bytes(estimate.state_bytes);
  message.set_error(estimate.error);
}

mrf_estimate decode(const proto::Estimate& message) {
  return {sizeof(mrf_estimate),    message.kind(),        message.seconds(),
          message.program_bytes(), message.state_bytes(), message.error()};
}

void encode(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& answer, proto::Result& message) {
  message.set_format_version(kWireVersion);
  message.set_outputs(answer.outputs);
  message.set_quality(static_cast<proto::Result::Quality>(answer.quality));
  message.set_log_z(answer.log_z);
  message.set_log_z_error(answer.log_z_error);
  message.set_log_z_lower_bound(answer.log_z_lower_bound);
  message.set_log_z_upper_bound(answer.log_z_upper_bound);
  message.set_best_upper_bound(answer.best_upper_bound);
  const core::AnswerShape shape(problem, answer.outputs, answer.best_count, query.sample_count);
  put_array(answer.marginals, shape.marginals, message.mutable_marginals());
  put_array(answer.marginal_errors, shape.marginal_errors, message.mutable_marginal_errors());
  put_array(answer.counts, shape.counts, message.mutable_counts());
  put_array(answer.joints, shape.joints, message.mutable_joints());
  put_array(answer.best, shape.best, message.mutable_best());
  put_array(answer.best_log_measures, shape.best_log_measures, message.mutable_best_log_measures());
  put_array(answer.samples, shape.samples, message.mutable_samples());
  put_array(answer.hessian_product, shape.hessian_product, message.mutable_hessian_product());
}

void decode(const proto::Result& message, const plugin::Problem& problem, const mrf_query& query, mrf_answer& answer) {
  answer.outputs = message.outputs();
  answer.quality = message.quality();
  answer.best_count = std::min<uint32_t>(message.best_log_measures_size(), problem.best_count);
  answer.log_z = message.log_z();
  answer.log_z_error = message.log_z_error();
  answer.log_z_lower_bound = message.log_z_lower_bound();
  answer.log_z_upper_bound = message.log_z_upper_bound();
  answer.best_upper_bound = message.best_upper_bound();
  const mrf_outputs has_room = query.outputs | (answer.marginal_errors != nullptr ? MRF_MARGINAL_ERRORS : 0);
  const core::AnswerShape shape(problem, answer.outputs & has_room, answer.best_count, query.sample_count);
  take_array(message.marginals(), shape.marginals, answer.marginals);
  take_array(message.marginal_errors(), shape.marginal_errors, answer.marginal_errors);
  take_array(message.counts(), shape.counts, answer.counts);
  take_array(message.joints(), shape.joints, answer.joints);
  take_array(message.best(), shape.best, answer.best);
  take_array(message.best_log_measures(), shape.best_log_measures, answer.best_log_measures);
  take_array(message.samples(), shape.samples, answer.samples);
  take_array(message.hessian_product(), shape.hessian_product, answer.hessian_product);
}

void encode(const plugin::Problem& problem, const mrf_batch& batch, proto::WorkerRequest& message) {
  const plugin::Batch rows(&batch, Graph(problem.graph));
  proto::Query& shared = *message.mutable_query();
  shared.set_outputs(batch.outputs);
  put_array(batch.evidence, batch.row_count * rows.variable_count, shared.mutable_evidence());
  if (problem.table_promise != MRF_TABLES_CONSTANT) {
    put_array(batch.log_tables, rows.shared_entries, shared.mutable_log_tables());
  }
  proto::WorkerRequest::Batch& rest = *message.mutable_batch();
  rest.set_row_count(batch.row_count);
  rest.set_row_table_count(batch.row_table_count);
  put_array(batch.row_log_tables, batch.row_count * rows.row_entries, rest.mutable_row_log_tables());
  put_array(batch.weights, batch.row_count, rest.mutable_weights());
  put_array(batch.seeds, batch.row_count, rest.mutable_seeds());
}

mrf_batch decode_batch(const proto::WorkerRequest& message, const mrf_problem& problem) {
  const mrf_query shared = decode(message.query(), problem);
  return {
      .size = sizeof(mrf_batch),
      .outputs = shared.outputs,
      .row_count = message.batch().row_count(),
      .evidence = shared.evidence,
      .log_tables = shared.log_tables,
      .row_table_count = message.batch().row_table_count(),
      .row_log_tables = array_or_null(message.batch().row_log_tables()),
      .weights = array_or_null(message.batch().weights()),
      .seeds = array_or_null(message.batch().seeds()),
  };
}

void encode(const Graph& graph, const mrf_batch& batch, const mrf_batch_answer& answer, proto::WorkerReply& message) {
  const core::RowShape shape(graph, batch);
  const size_t rows = batch.row_count;
  proto::Result& result = *message.mutable_result();
  result.set_outputs(answer.outputs);
  result.set_quality(static_cast<proto::Result::Quality>(answer.quality));
  put_array(answer.statuses, rows, message.mutable_statuses());
  put_array(answer.log_z, rows, message.mutable_log_z());
  put_array(answer.marginals, rows * shape.marginals, result.mutable_marginals());
  put_array(answer.counts, rows * shape.counts + shape.summed_counts, result.mutable_counts());
  put_array(answer.best, rows * shape.best, result.mutable_best());
  put_array(answer.best_log_measures, rows * shape.best_log_measures, result.mutable_best_log_measures());
}

void decode(const proto::WorkerReply& message, const Graph& graph, const mrf_batch& batch, mrf_batch_answer& answer) {
  const core::RowShape shape(graph, batch);
  const size_t rows = batch.row_count;
  const proto::Result& result = message.result();
  answer.outputs = result.outputs();
  answer.quality = result.quality();
  take_array(message.statuses(), rows, answer.statuses);
  take_array(message.log_z(), rows, answer.log_z);
  take_array(result.marginals(), rows * shape.marginals, answer.marginals);
  take_array(result.best(), rows * shape.best, answer.best);
  take_array(result.best_log_measures(), rows * shape.best_log_measures, answer.best_log_measures);
  std::vector<double> sums(shape.summed_counts);
  take_array(result.counts(), rows * shape.counts + sums.size(), sums.empty() ? answer.counts : sums.data());
  for (size_t entry = 0; entry < sums.size(); ++entry) answer.counts[entry] += sums[entry];
}

double array_bytes(const Graph& graph, const mrf_batch& batch) {
  const plugin::Batch rows(&batch, graph);
  const size_t per_row = core::RowShape(graph, batch).bytes() + sizeof(double) * (rows.row_entries + 2) +
                         sizeof(int32_t) * rows.variable_count;
  return static_cast<double>(batch.row_count * per_row + 3 * sizeof(double) * graph.entry_total());
}

void encode(const Notes& notes, proto::Result& message) {
  for (const std::string& warning : notes.warnings) message.add_warnings(as_utf8(warning));
  for (const auto& [name, value] : notes.diagnostics) {
    proto::Result::Diagnostic& added = *message.add_diagnostics();
    added.set_name(as_utf8(name));
    added.set_value(value);
  }
}

double array_bytes(const plugin::Problem& problem, const mrf_query& query) {
  const core::AnswerShape shape(problem, query.outputs, problem.best_count, query.sample_count);
  const size_t tables = problem.table_promise != MRF_TABLES_CONSTANT ? Graph(problem.graph).entry_total() : 0;
  const size_t numbers =
      tables + 2 * shape.marginals + shape.counts + shape.joints + shape.best_log_measures + 2 * shape.hessian_product;
  const size_t states = shape.best + shape.samples + size_t{2} * problem.graph->variable_count;
  return static_cast<double>(numbers * sizeof(double) + states * sizeof(int32_t));
}

}  // namespace mrf::runtime
