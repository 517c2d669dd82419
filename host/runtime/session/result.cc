#include "host/runtime/session/result.h"

#include <algorithm>

#include "core/units.h"
#include "host/runtime/arguments.h"
#include "mrf/library.hpp"
#include "mrf/plugin/inference.hpp"

void mrf_result::prepare(const mrf_request& request, const mrf::runtime::Program& program) {
  if (const std::tuple purpose(program.serial(), request.outputs, request.sample_count); purpose != purpose_) {
    purpose_ = {};
    lay_out(request, program);
    purpose_ = purpose;
  }
  answer = room_;
  notes = program.notes;
}

void mrf_result::lay_out(const mrf_request& request, const mrf::runtime::Program& program) {
  using namespace mrf;
  const Graph graph(program.problem().graph);
  const auto asks = [&](mrf_outputs output) { return (request.outputs & output) != 0; };
  const size_t marginals = asks(MRF_MARGINALS) ? graph.state_total() : 0;
  const size_t errors = program.estimate().kind != MRF_KIND_EXACT ? marginals : 0;
  const size_t counts = asks(MRF_COUNTS) ? graph.entry_total() : 0;
  const size_t joints = plugin::Problem(&program.problem()).joint_total();

  const double assignments = static_cast<double>(request.sample_count) + request.best_count;
  const double bytes = assignments * sizeof(int32_t) * graph.variable_count +
                       static_cast<double>((joints + request.best_count) * sizeof(double));
  if (const auto limit = static_cast<double>(program.problem().memory_limit); bytes > limit) {
    runtime::fail(MRF_TOO_LARGE, "the answer needs {} of memory and the limit is {}; ask for less at a time",
                  core::say_bytes(bytes), core::say_bytes(limit));
  }
  numbers_.resize(marginals + errors + counts + joints + request.best_count + 1);  // Never empty, so never null.
  states_.resize((request.sample_count + request.best_count) * graph.variable_count + 1);

  double* next = numbers_.data();
  const auto take = [&](bool wanted, size_t count) { return wanted ? std::exchange(next, next + count) : nullptr; };
  room_ = sized<mrf_answer>();
  room_.marginals = take(asks(MRF_MARGINALS), marginals);
  room_.marginal_errors = take(errors > 0, errors);
  room_.counts = take(asks(MRF_COUNTS), counts);
  room_.joints = take(asks(MRF_JOINTS), joints);
  room_.best_log_measures = take(asks(MRF_BEST), request.best_count);
  room_.best = asks(MRF_BEST) ? states_.data() : nullptr;
  room_.samples = asks(MRF_SAMPLES) ? states_.data() + size_t{request.best_count} * graph.variable_count : nullptr;
  backend = program.name();
}

void mrf_result::clear() {
  answer = mrf::sized<mrf_answer>();
  backend = "";
  purpose_ = {};
  notes = {};
}

mrf_status mrf_result_new(mrf_result** result) {
  return mrf::runtime::make(result, "result", [] { return mrf_result(); });
}

void mrf_result_free(mrf_result* result) { delete result; }

const mrf_answer* mrf_result_answer(const mrf_result* result) { return &result->answer; }

const char* mrf_result_backend(const mrf_result* result) { return result->backend.c_str(); }

const char* mrf_result_warning(const mrf_result* result, uint32_t index) {
  return index < result->notes.warnings.size() ? result->notes.warnings[index].c_str() : nullptr;
}

const char* mrf_result_diagnostic(const mrf_result* result, uint32_t index, double* value) {
  if (index >= result->notes.diagnostics.size()) return nullptr;
  if (value != nullptr) *value = result->notes.diagnostics[index].second;
  return result->notes.diagnostics[index].first.c_str();
}
