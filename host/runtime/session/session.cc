#include "host/runtime/session/session.h"

#include "core/execution/batch.h"
#include "host/runtime/messages.h"
#include "host/runtime/session/request.h"
#include "host/runtime/session/search_start.h"

namespace mrf::runtime {
namespace {

// What is asked, before anything is promised.
core::Signature question_of(const mrf_request& request, const core::Structure& structure) {
  core::Signature signature;
  signature.structure = &structure;
  signature.outputs = request.outputs;
  signature.best_count = request.best_count;
  if (request.joint_count > 0) {
    signature.joint_starts.assign(request.joint_starts, request.joint_starts + request.joint_count + 1);
    signature.joint_scopes.assign(request.joint_scopes, request.joint_scopes + signature.joint_starts.back());
  }
  if (request.maximised_count > 0)
    signature.maximised.assign(request.maximised, request.maximised + request.maximised_count);
  return signature;
}

core::Workload workload_of(const Budget& budget) { return {budget.run_count, budget.planned_seconds}; }

// With a single query to come, a program may rely on the very states.
void promise_evidence(core::Signature& signature, const int32_t* evidence) {
  if (evidence == nullptr) return;
  if (signature.workload.run_count > 1) return signature.promise_variables(evidence);
  signature.evidence.assign(evidence, evidence + signature.structure->graph().variable_count);
}

// One cheap program serves all evidence. A costly one is cut down to what is observed.
void choose_program(core::Signature& signature, const int32_t* evidence, Programs& programs, Context context) {
  signature.workload = workload_of(programs.backend.budget());
  signature.wants_exact = false;
  signature.evidence.clear();
  const double cheap = signature.structure->seconds_to_compile();
  if (evidence != nullptr && signature.workload.run_count > 1 &&
      programs.cache.plan_if_quick(signature, cheap, context)) {
    return;
  }
  promise_evidence(signature, evidence);
}

void answer_query(const core::Lease& lease, const mrf_query& query, Context context, mrf_result& result) {
  result.prepare(query, lease.program());
  lease.run(context, query, result.answer, result.notes);
  if (!lease.program().is_exact()) core::withdraw_approximation(result.notes.warnings, result.answer.quality);
}

// The rows of a request as the execution layer takes them, with the tables of its likelihoods last.
struct BatchOfRequest : mrf_batch {
  BatchOfRequest(const mrf_batch_request& request, const mrf_model& model) : mrf_batch(sized<mrf_batch>()) {
    const Graph& graph = model.graph();
    const Likelihoods likelihoods(request.likelihoods, request.likelihood_count);
    const bool by_row = request.tables_by_row != 0;
    outputs = request.outputs;
    row_count = request.row_count;
    weights = request.weights;
    if (request.evidence == nullptr) gaps_.assign(row_count * graph.variable_count, MRF_UNOBSERVED);
    evidence = request.evidence != nullptr ? request.evidence : gaps_.data();
    if (request.seed != 0) seeds_.assign(row_count, request.seed);
    seeds = seeds_.empty() ? nullptr : seeds_.data();
    log_tables = request.log_tables != nullptr ? request.log_tables : model->log_tables().data();
    row_table_count = (by_row ? graph.table_count : 0) + likelihoods.size();
    for (size_t row = 0; !likelihoods.empty() && row < row_count; ++row) {
      const double* own = log_tables + (by_row ? row * graph.entry_total() : 0);
      row_tables_.insert(row_tables_.end(), own, own + (by_row ? graph.entry_total() : 0));
      append_log_tables(likelihoods, graph, row, row_tables_);
    }
    if (row_table_count > 0) row_log_tables = likelihoods.empty() ? log_tables : row_tables_.data();
  }
  BatchOfRequest(const BatchOfRequest&) = delete;

 private:
  std::vector<int32_t> gaps_;
  std::vector<uint64_t> seeds_;
  std::vector<double> row_tables_;
};

}  // namespace

Session::Session(std::shared_ptr<Host> host, const mrf_model& model, const mrf_backend_options& options)
    : model_(model), backend_(LiveBackend::open(std::move(host), options, choose_program)) {
  const auto kept = std::make_shared<const mrf_model>(model_);  // A stream may outlive the session.
  structure_ = std::make_shared<const core::Structure>(kept->graph(), (*kept)->log_tables().data(), kept);
}

std::shared_ptr<const core::Structure> Session::structure_with(Likelihoods likelihoods) const {
  if (likelihoods.empty()) return structure_;
  const std::vector<uint32_t> variables = variables_of(likelihoods);
  const std::scoped_lock lock(mutex_);
  return with_likelihoods_.find(variables, [&] { return structure_->with_unary_factors(variables); });
}

mrf_table_promise Session::table_promise(const double* log_tables, size_t sets, Likelihoods likelihoods) const {
  if (log_tables == nullptr) return likelihoods.empty() ? MRF_TABLES_CONSTANT : MRF_ZEROS_STAY;
  for (size_t set = 0; set < sets; ++set) {
    if (!structure_->has_its_zeros(log_tables + set * model_.graph().entry_total())) return MRF_TABLES_VARY;
  }
  return MRF_ZEROS_STAY;
}

void Session::run(const mrf_request& request, mrf_result& result) const {
  const Likelihoods likelihoods(request.likelihoods, request.likelihood_count);
  mrf_query query = {.size = sizeof(mrf_query),
                     .outputs = request.outputs,
                     .log_tables = request.log_tables != nullptr ? request.log_tables : structure_->log_tables(),
                     .evidence = request.evidence,
                     .start = request.start,
                     .seed = request.seed,
                     .sample_count = request.sample_count,
                     .direction = request.direction};
  std::shared_ptr<const core::Structure> extended;
  std::vector<double> log_tables;
  std::vector<double> direction;
  if (!likelihoods.empty()) {
    extended = structure_with(likelihoods);
    log_tables.assign(query.log_tables, query.log_tables + model_.graph().entry_total());
    append_log_tables(likelihoods, model_.graph(), 0, log_tables);
    query.log_tables = log_tables.data();
    if (query.direction != nullptr) {
      direction.assign(query.direction, query.direction + model_.graph().entry_total());
      direction.resize(log_tables.size());
      query.direction = direction.data();
    }
  }
  core::Signature signature = question_of(request, extended != nullptr ? *extended : *structure_);
  signature.table_promise = table_promise(request.log_tables, 1, likelihoods);

  const std::shared_ptr<Programs> programs = backend_->current();
  const Call call(backend_->host(), request.monitor, programs->backend.budget().time_limit);
  call.run([&] {
    if (request.continues != 0) return continue_stream(programs, std::move(signature), query, call.context(), result);
    result.stream = nullptr;
    choose_program(signature, query.evidence, *programs, call.context());
    const std::vector<int32_t> start = search_start(*programs, signature, query, call.context());
    if (!start.empty()) query.start = start.data();
    answer_query(core::Lease(programs->cache, signature, query.evidence, call.context()), query, call.context(),
                 result);
  });
}

void Session::continue_stream(const std::shared_ptr<Programs>& programs, core::Signature signature, mrf_query query,
                              Context context, mrf_result& result) const {
  core::Signature question = signature;
  question.table_promise = MRF_TABLES_VARY;
  promise_evidence(question, query.evidence);
  if (result.stream == nullptr || !result.stream->is_continued_by(id_, question)) {
    result.stream = std::make_unique<Stream>(id_, std::move(question));
  }
  Stream& stream = *result.stream;
  if (!stream.holds_state_for(programs, signature.table_promise)) {
    choose_program(signature, query.evidence, *programs, context);
    stream.restart(programs, signature, query.evidence, context);
  }
  query.seed = stream.seed(query.seed);
  query.continues = stream.has_begun() ? 1 : 0;
  answer_query(stream.lease(), query, context, result);
  stream.note_answer();
}

void Session::infer_many(const mrf_batch_request& request, mrf_result& result) const {
  const Likelihoods likelihoods(request.likelihoods, request.likelihood_count);
  const std::shared_ptr<const core::Structure> structure = structure_with(likelihoods);
  const std::shared_ptr<Programs> programs = backend_->current();
  const Budget& budget = programs->backend.budget();
  const size_t row_count = request.row_count;
  const Scope queried(request.queried, request.queried_count);
  const core::RowShape shape =
      core::row_shape(structure->graph(), {.outputs = request.outputs, .weights = request.weights}, queried);
  result.stream = nullptr;
  result.prepare(row_count, shape, budget.memory_limit);

  core::Signature asked = {
      .structure = structure.get(),
      .outputs = request.outputs,
      .table_promise = table_promise(request.log_tables, request.tables_by_row != 0 ? row_count : 1, likelihoods),
      .workload = workload_of(budget),
      .best_count = static_cast<uint32_t>(shape.best_log_measures),
      .maximised = {request.maximised, request.maximised + request.maximised_count}};
  asked.workload.batch_size = core::kUsualBatchSize;
  const core::BatchOptions options = {.marginals_of = queried, .row_time_limit = budget.time_limit, .stage = "rows"};
  mrf_batch_answer& answer = result.batch_answer;
  const Call call(backend_->host(), request.monitor, budget.time_limit, std::max<size_t>(row_count, 1));
  const core::Digest digest = call.run([&] {
    return core::run_batch(programs->cache, asked, BatchOfRequest(request, model_), options, answer, call.context());
  });

  const auto impossible =
      static_cast<size_t>(std::find(answer.statuses, answer.statuses + row_count, MRF_IMPOSSIBLE) - answer.statuses);
  if (impossible < row_count && request.allows_impossible == 0) {
    fail(MRF_IMPOSSIBLE, "{} is impossible: every assignment that agrees with it has measure zero",
         row_name(impossible));
  }
  // The counts of the likelihoods' factors are not the caller's.
  const size_t entries = model_.graph().entry_total();
  for (size_t row = 1; shape.counts > entries && row < row_count; ++row) {
    std::memmove(answer.counts + row * entries, answer.counts + row * shape.counts, entries * sizeof(double));
  }
  result.backend = digest.backends();
  result.notes.warnings = digest.warnings(answer.quality);
}

mrf_estimate Session::estimate(const mrf_request& request) const {
  const Likelihoods likelihoods(request.likelihoods, request.likelihood_count);
  const std::shared_ptr<const core::Structure> structure = structure_with(likelihoods);
  const std::shared_ptr<Programs> programs = backend_->current();
  const Budget& budget = programs->backend.budget();
  core::Signature signature = question_of(request, *structure);
  signature.table_promise = table_promise(request.log_tables, 1, likelihoods);
  signature.workload = workload_of(budget);
  promise_evidence(signature, request.evidence);
  const Call call(backend_->host(), request.monitor, budget.time_limit);
  return call.run(
      [&] { return programs->backend.plan(signature.problem(budget.memory_limit), call.context())->estimate(); });
}

}  // namespace mrf::runtime
