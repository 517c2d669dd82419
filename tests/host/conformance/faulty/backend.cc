#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <vector>

#include "mrf/plugin/graph.hpp"
#include "tests/host/conformance/faulty/fault.h"

struct mrf_program {
  mrf_problem problem;
  mrf_program* inner = nullptr;
  mutable std::atomic<int> running = 0;
  mutable std::atomic<int> runs = 0;
};

namespace nonconforming {
namespace {

const mrf_inference& enumeration() {
  static const auto* const kCalls = static_cast<const mrf_inference*>(bundled("enumeration", MRF_INFERENCE_ID));
  return *kCalls;
}

bool approximates() {
  return fault("overconfident") || fault("bound") || fault("no warning") || fault("none: rough") ||
         fault("no search") || fault("none: heuristic");
}

mrf_status plan(const mrf_inference* /*self*/, const mrf_context* context, const mrf_problem* problem,
                mrf_estimate* cost, mrf_program** program) {
  if (fault("none: heuristic") && problem->outputs != MRF_BEST) return MRF_UNSUPPORTED;
  if (fault("refuses all")) return MRF_UNSUPPORTED;
  if (fault("exact size") && problem->size != sizeof(mrf_problem)) return MRF_INVALID;
  auto* made = new mrf_program{*problem};
  made->problem.size = sizeof(mrf_problem);
  if (fault("unknown output")) made->problem.outputs &= 0xFF;
  const mrf_status status = enumeration().estimate(&enumeration(), context, &made->problem, cost, &made->inner);
  if (approximates()) cost->kind = MRF_KIND_APPROXIMATE;
  if (status == MRF_OK) {
    *program = made;
  } else {
    delete made;
  }
  return status;
}

void misbehave(const mrf::Graph& graph) {
  if (fault("crash") && graph.factor_count > 1) std::raise(SIGSEGV);
  if (fault("exit")) ::_exit(0);
  if (fault("hang")) ::pause();
  if (fault("print")) std::puts("debugging");
  if (fault("hoard")) hoard();
}

// The query as a careless backend would read it.
mrf_query misread(const mrf_program& program, mrf_query query, std::vector<double>& tables) {
  if (fault("no evidence")) query.evidence = nullptr;
  if (fault("stale tables")) query.log_tables = program.problem.log_tables;
  if (fault("overpromised") && program.problem.table_promise == MRF_ZEROS_STAY) {
    query.log_tables = program.problem.log_tables;
  }
  if (fault("seed")) query.seed += program.runs;
  if (fault("zeros")) {
    tables.assign(query.log_tables, query.log_tables + mrf::Graph(program.problem.graph).entry_total());
    std::replace(tables.begin(), tables.end(), -HUGE_VAL, 0.0);
    query.log_tables = tables.data();
  }
  return query;
}

void approximate(const mrf_context* context, mrf_answer& answer) {
  if (fault("none: heuristic")) context->log(context, MRF_LOG_WARNING, "A better assignment may exist.");
  answer.quality = fault("no warning") || fault("none: heuristic") ? MRF_UNCONVERGED : MRF_CONVERGED;
  if ((answer.outputs & MRF_LOG_Z) == 0) return;
  answer.outputs |= MRF_LOG_Z_ERROR | MRF_LOG_Z_UPPER_BOUND;
  answer.log_z_upper_bound = answer.log_z + (fault("bound") ? -0.001 : 1);
  answer.log_z += 0.3;
  answer.log_z_error = fault("overconfident") ? 0.001 : 0.2;
}

void spoil_marginals(const mrf_program& program, const mrf_context* context, bool overlapped, double* marginals) {
  const size_t total = mrf::Graph(program.problem.graph).state_total();
  if (fault("overrun")) marginals[total] = 0;
  if (fault("underrun")) marginals[-1] = 0;
  if (fault("nan")) marginals[0] = NAN;
  if (fault("reversed") || (fault("fast") && program.problem.options[0].number != 0)) {
    std::reverse(marginals, marginals + program.problem.graph->cardinalities[0]);
  }
  if ((fault("threads") && context->threads > 1) || (fault("race") && overlapped)) marginals[0] *= 1 - 1e-12;
  if (fault("cut short") && context->should_stop(context) != 0)
    std::rotate(marginals, marginals + 1, marginals + total);
}

void spoil(const mrf::Graph& graph, const mrf_query& query, mrf_answer& answer) {
  if (fault("overflow")) answer.log_z = std::log(std::exp(answer.log_z));
  if (fault("untied") && answer.counts != nullptr) {
    for (size_t entry = 0; entry < graph.entry_total(); ++entry)
      answer.counts[entry] = std::min(answer.counts[entry], 1.0);
  }
  if (fault("no search") && answer.best != nullptr) {
    std::fill_n(answer.best, graph.variable_count, 0);
    answer.best_log_measures[0] = graph.log_measure(query.log_tables, answer.best);
  }
  if (fault("second best") && answer.best_count > 1) {
    std::swap_ranges(answer.best, answer.best + graph.variable_count, answer.best + graph.variable_count);
  }
  for (size_t row = 1; fault("one sample") && row < query.sample_count; ++row) {
    std::copy_n(answer.samples, graph.variable_count, answer.samples + row * graph.variable_count);
  }
}

mrf_status answer_query(const mrf_program* program, const mrf_context* context, mrf_state* state,
                        const mrf_query* query, mrf_answer* answer) {
  const mrf::Graph graph(program->problem.graph);
  misbehave(graph);
  std::vector<double> tables;
  const mrf_query misreading = misread(*program, *query, tables);
  const mrf_context deaf = deafened(context);
  const double first = answer->marginals != nullptr ? answer->marginals[0] : 0;
  ++program->runs;
  const bool overlapped = program->running++ > 0;
  if (fault("race")) ::usleep(100);
  const mrf_status status = enumeration().run(program->inner, fault("deaf") || fault("cut short") ? &deaf : context,
                                              state, &misreading, answer);
  --program->running;
  if (status != MRF_OK) return fault("impossible") ? MRF_FAILED : status;
  if (answer->marginals != nullptr) {
    if (fault("unwritten")) answer->marginals[0] = first;
    if (fault("added")) answer->marginals[0] += first;
    spoil_marginals(*program, context, overlapped, answer->marginals);
  }
  if (approximates()) approximate(context, *answer);
  spoil(graph, *query, *answer);
  return MRF_OK;
}

// It answers log Z alone, with the shared tables alone.
mrf_status answer_batch(const mrf_program* program, const mrf_context* context, mrf_state* state,
                        const mrf_batch* batch, mrf_batch_answer* answer) {
  if (batch->outputs != MRF_LOG_Z || batch->row_table_count > 0) return MRF_OK;
  for (size_t row = 0; row < batch->row_count; ++row) {
    const size_t read = fault("first row") ? 0 : row;
    const mrf_query query = {sizeof(mrf_query), MRF_LOG_Z, batch->log_tables,
                             batch->evidence + read * program->problem.graph->variable_count};
    mrf_answer one = {sizeof(mrf_answer)};
    answer->statuses[row] = answer_query(program, context, state, &query, &one);
    answer->log_z[row] = one.log_z + (fault("batch log Z") ? 0.01 : 0);
  }
  answer->outputs = MRF_LOG_Z;
  answer->quality = MRF_EXACT;
  return MRF_OK;
}

mrf_inference make_backend() {
  mrf_inference calls = enumeration();
  calls.estimate = plan;
  calls.compile = [](mrf_program* program, const mrf_context* context) -> mrf_status {
    return enumeration().compile != nullptr ? enumeration().compile(program->inner, context) : MRF_OK;
  };
  calls.free_program = [](mrf_program* program) {
    enumeration().free_program(program->inner);
    delete program;
  };
  calls.new_state = [](const mrf_program* program, const mrf_context* context, mrf_state** state) {
    return enumeration().new_state(program->inner, context, state);
  };
  calls.run = fault("no run") ? nullptr : answer_query;
  calls.run_batch = fault("first row") || fault("batch log Z") ? answer_batch : nullptr;
  calls.save_state = nullptr;
  calls.load_state = nullptr;
  if (fault("saves nothing")) {
    calls.save_state = [](const mrf_program*, const mrf_state*, uint8_t*, uint64_t) -> uint64_t { return 0; };
    calls.load_state = [](const mrf_program*, const mrf_context*, mrf_state*, const uint8_t*,
                          uint64_t length) -> mrf_status { return length == 0 ? MRF_OK : MRF_INVALID; };
  }
  return calls;
}

}  // namespace

const mrf_inference* backend() {
  static const mrf_inference kCalls = make_backend();
  return &kCalls;
}

}  // namespace nonconforming
