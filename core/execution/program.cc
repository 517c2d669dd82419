#include "core/execution/program.h"

#include <algorithm>

#include "core/execution/answer_check.h"
#include "core/execution/differences.h"
#include "core/execution/outputs.h"
#include "core/log_space.h"

namespace mrf::core {

Program::Program(Provider provider, const mrf_problem& problem, Context context)
    : provider_(std::move(provider)), problem_(&problem), estimate_(sized<mrf_estimate>()), program_(nullptr, nullptr) {
  problem_.options = provider_.options;
  const CallContext noting(context, notes, {.quiet = is_the_hosts()});
  const bool is_weighted = Graph(problem_.graph).factor_weights != nullptr;
  mrf_status status = MRF_UNSUPPORTED;
  if (!is_weighted || provider_.weighted_interface != nullptr) {
    status = plan(is_weighted ? provider_.weighted_interface : provider_.interface, problem_, noting);
  }
  if (is_weighted && status == MRF_UNSUPPORTED) {
    unweighted_ = std::make_unique<UnweightedProblem>(problem_, name());
    status = plan(provider_.interface, unweighted_->problem(), noting);
    estimate_ = unweighted_->estimate_from(estimate_);
  }
  noting.check(status, name());
  if (estimate_.kind < MRF_KIND_EXACT || !(estimate_.seconds >= 0) || !(bytes() >= 0) || !(estimate_.error >= 0)) {
    throw Error(MRF_FAILED, name() + std::string(": its estimate has no kind, or a figure that is negative or NaN"));
  }
}

mrf_status Program::plan(const mrf_inference* interface, const mrf_problem& problem, const CallContext& noting) {
  calls_ = interface != nullptr ? read_sized(interface) : mrf_inference();
  if (!calls_.estimate || !calls_.free_program || !calls_.new_state || !calls_.free_state || !calls_.run) {
    throw Error(MRF_FAILED, name() + std::string(": its inference interface lacks a function"));
  }
  const auto estimate_for = [&](const mrf_problem& asked) {
    estimate_ = sized<mrf_estimate>();
    mrf_program* planned = nullptr;
    const mrf_status status = calls_.estimate(interface, noting.get(), &asked, &estimate_, &planned);
    if (status == MRF_OK) program_ = {planned, calls_.free_program};
    return status;
  };
  // A plugin of release 1.0.0 has a shorter interface, and may not think to refuse an output that it has never met.
  const bool asks_product = (problem.outputs & MRF_HESSIAN_PRODUCT) != 0;
  const bool is_too_old = asks_product && interface->size <= offsetof(mrf_inference, run_batch);
  differences_.reset();
  mrf_status status = is_too_old ? MRF_UNSUPPORTED : estimate_for(problem);
  if (status == MRF_UNSUPPORTED && asks_product) {
    status = estimate_for(differences_.emplace(problem_of_differences(problem)));
    estimate_ = estimate_of_differences(estimate_, *problem.graph);
  }
  return status;
}

void Program::compile(Context context) {
  const CallContext noting(context, notes, {.quiet = is_the_hosts()});
  if (calls_.compile != nullptr) noting.check(calls_.compile(program_.get(), noting.get()), name());
}

Program::State Program::new_state(Context context) const {
  Notes dropped;
  const CallContext noting(context, dropped, {.quiet = is_the_hosts()});
  mrf_state* state = nullptr;
  noting.check(calls_.new_state(program_.get(), noting.get(), &state), name());
  return {state, calls_.free_state};
}

void Program::refuse_if(const std::string& fault) const {
  if (!fault.empty()) throw Error(MRF_FAILED, name() + (": the plugin is at fault: " + fault));
}

void Program::run(Context context, mrf_state* state, const mrf_query& query, mrf_answer& answer, Notes& said) const {
  run(CallContext(context, said, {.quiet = is_the_hosts()}), state, query, answer);
}

void Program::run(const CallContext& noting, mrf_state* state, const mrf_query& query, mrf_answer& answer) const {
  if (unweighted_ == nullptr) return run(noting, problem_, state, query, answer);
  const plugin::Problem plain(&unweighted_->problem());
  unweighted_->answer(query, answer,
                      [&](const mrf_query& asked, mrf_answer& room) { run(noting, plain, state, asked, room); });
}

void Program::run(const CallContext& noting, const plugin::Problem& problem, mrf_state* state, const mrf_query& query,
                  mrf_answer& answer) const {
  if (differences_ && (query.outputs & MRF_HESSIAN_PRODUCT) != 0) {
    return answer_by_differences(
        Graph(problem.graph), estimate_.kind, Context(noting.get()), query, answer,
        [&](const mrf_query& part, mrf_answer& room) { run(noting, problem, state, part, room); });
  }
  const mrf_answer room = answer;
  spoil_arrays(problem, query, room);
  noting.check(calls_.run(program_.get(), noting.get(), state, &query, &answer), name());
  if (!is_the_hosts()) refuse_if(find_fault(problem, query, room, answer));
}

void Program::run_batch(Context context, mrf_state* state, const mrf_batch& batch, mrf_batch_answer& answer,
                        Notes& said, double row_time_limit) const {
  const std::span statuses(answer.statuses, batch.row_count);
  std::ranges::fill(statuses, MRF_UNSUPPORTED);
  answer.outputs = 0;
  answer.quality = 0;
  const std::optional<mrf_batch> asked = unweighted_ != nullptr ? unweighted_->batch_for(batch) : batch;
  // A backend that is not exact may use all the time that there is, so under a limit its rows go one at a time.
  if (asked && calls_.run_batch != nullptr && problem_.batch_size > 1 && (is_exact() || std::isinf(row_time_limit))) {
    const CallContext noting(context, said, {true, row_time_limit, batch.row_count});
    const mrf_batch_answer room = answer;
    spoil_arrays(problem_, batch, room);
    noting.check(calls_.run_batch(program_.get(), noting.get(), state, &*asked, &answer), name());
    if (!is_the_hosts()) refuse_if(find_fault(problem_, batch, room, answer));
  }
  const auto answered = static_cast<size_t>(std::ranges::count(statuses, MRF_OK));
  if (answered == 0) {
    answer.outputs = batch.outputs | MRF_LOG_Z;
    answer.quality = MRF_EXACT;
  }
  if (answered == batch.row_count) return;
  run_rows_left(context, state, plugin::Batch(&batch, Graph(problem_.graph)), answer, said, row_time_limit);
}

void Program::run_rows_left(Context context, mrf_state* state, const plugin::Batch& batch, mrf_batch_answer& answer,
                            Notes& said, double row_time_limit) const {
  const Graph graph(problem_.graph);
  const RowShape shape(graph, batch);
  std::vector<double> counts(shape.summed_counts);
  std::vector<double> joined;  // Where some tables are shared and some are not.
  if (batch.shared_entries > 0 && batch.row_entries > 0) {
    joined.assign(batch.log_tables, batch.log_tables + batch.shared_entries);
    joined.resize(graph.entry_total());
  }
  const auto run_row = [&](size_t row) {
    auto query = sized<mrf_query>();
    query.outputs = batch.outputs;
    query.log_tables = batch.row_entries == 0 ? batch.log_tables : batch.table_at(row, batch.shared_entries);
    if (!joined.empty()) {
      std::copy_n(query.log_tables, batch.row_entries, &joined[batch.shared_entries]);
      query.log_tables = joined.data();
    }
    query.evidence = batch.evidence_of(row);
    query.seed = batch.seed_of(row);
    mrf_answer one = row_of(answer, shape, row);
    if (!counts.empty()) one.counts = counts.data();
    run(CallContext(context, said, {true, row_time_limit}), state, query, one);
    for (size_t entry = 0; entry < counts.size(); ++entry) answer.counts[entry] += batch.weights[row] * counts[entry];
    answer.log_z[row] = one.log_z;
    answer.outputs &= one.outputs;
    answer.quality = std::max(answer.quality, one.quality);
    answer.statuses[row] = MRF_OK;
  };
  for (size_t row = 0; row < batch.row_count; ++row) {
    try {
      if (row % 16 == 0) context.throw_if_stopped();
      if (answer.statuses[row] == MRF_UNSUPPORTED) run_row(row);
    } catch (const Error& error) {
      if (error.status() != MRF_IMPOSSIBLE) throw;
    }
    if (answer.statuses[row] != MRF_OK) mark_impossible(graph, batch, answer, row);
  }
}

uint64_t Program::save_state(const mrf_state* state, uint8_t* bytes, uint64_t room) const {
  return calls_.save_state != nullptr ? calls_.save_state(program_.get(), state, bytes, room) : 0;
}

void Program::load_state(Context context, mrf_state* state, const uint8_t* bytes, uint64_t length) const {
  if (calls_.load_state == nullptr) throw Error(MRF_INVALID, name() + std::string(": it cannot load a saved state"));
  Notes dropped;
  const CallContext noting(context, dropped);
  noting.check(calls_.load_state(program_.get(), noting.get(), state, bytes, length), name());
}

void mark_impossible(const Graph& graph, const mrf_batch& batch, const mrf_batch_answer& answer, size_t row) {
  const RowShape shape(graph, batch);
  const mrf_answer one = row_of(answer, shape, row);
  answer.statuses[row] = MRF_IMPOSSIBLE;
  answer.log_z[row] = kLogZero;
  std::fill_n(one.marginals, shape.marginals, 0.0);
  std::fill_n(one.counts, shape.counts, 0.0);
  std::fill_n(one.best_log_measures, shape.best_log_measures, kLogZero);
  std::fill_n(one.best, shape.best, MRF_UNOBSERVED);
}

}  // namespace mrf::core
