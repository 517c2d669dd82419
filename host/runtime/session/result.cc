#include "host/runtime/session/result.h"

#include <algorithm>

#include "core/units.h"
#include "host/runtime/arguments.h"
#include "mrf/library.hpp"
#include "mrf/plugin/inference.hpp"

namespace mrf::runtime {
namespace {

void check_answer_size(double bytes, uint64_t memory_limit) {
  if (bytes <= static_cast<double>(memory_limit)) return;
  fail(MRF_TOO_LARGE, "the answer needs {} of memory and the limit is {}; ask for less at a time",
       core::say_bytes_needed(bytes), core::say_bytes(static_cast<double>(memory_limit)));
}

}  // namespace
}  // namespace mrf::runtime

void mrf_result::prepare(const mrf_query& query, const mrf::core::Program& program) {
  if (const std::tuple purpose(program.serial(), query.outputs, query.sample_count); purpose != purpose_) {
    clear();
    lay_out(query, program);
    purpose_ = purpose;
  }
  answer = empty_answer_;
  notes = program.notes;
}

void mrf_result::lay_out(const mrf_query& query, const mrf::core::Program& program) {
  const mrf::plugin::Problem& problem = program.problem();
  const double assignments = static_cast<double>(query.sample_count) + problem.best_count;
  mrf::runtime::check_answer_size(
      assignments * sizeof(int32_t) * problem.graph->variable_count +
          static_cast<double>((problem.joint_total() + problem.best_count) * sizeof(double)),
      problem.memory_limit);
  const bool has_errors = (query.outputs & MRF_MARGINALS) != 0 && !program.is_exact();
  const mrf_outputs outputs = query.outputs | (has_errors ? MRF_MARGINAL_ERRORS : 0);
  empty_answer_ = room_.for_query(outputs, {problem, outputs, problem.best_count, query.sample_count});
  backend = program.name();
}

void mrf_result::prepare(size_t row_count, const mrf::core::RowShape& shape, uint64_t memory_limit) {
  mrf::runtime::check_answer_size(static_cast<double>(row_count) * static_cast<double>(shape.bytes()), memory_limit);
  clear();
  batch_answer = room_.for_batch(row_count, shape);
}

void mrf_result::clear() {
  answer = mrf::sized<mrf_answer>();
  batch_answer = mrf::sized<mrf_batch_answer>();
  backend = "";
  purpose_ = {};
  notes = {};
}

mrf_status mrf_result_new(mrf_result** result) {
  return mrf::runtime::make(result, "result", [] { return mrf_result(); });
}

void mrf_result_free(mrf_result* result) { delete result; }

const mrf_answer* mrf_result_answer(const mrf_result* result) { return &result->answer; }

const mrf_batch_answer* mrf_result_batch_answer(const mrf_result* result) { return &result->batch_answer; }

const char* mrf_result_backend(const mrf_result* result) { return result->backend.c_str(); }

const char* mrf_result_warning(const mrf_result* result, uint32_t index) {
  return index < result->notes.warnings.size() ? result->notes.warnings[index].c_str() : nullptr;
}

const char* mrf_result_diagnostic(const mrf_result* result, uint32_t index, double* value) {
  if (index >= result->notes.diagnostics.size()) return nullptr;
  if (value != nullptr) *value = result->notes.diagnostics[index].second;
  return result->notes.diagnostics[index].first.c_str();
}
