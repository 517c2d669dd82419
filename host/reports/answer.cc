#include "host/reports/answer.h"

namespace mrf::reports {
namespace {

void write_joint(Scope scope, const Result& result, Writer& out) {
  out.key("variables").array([&] {
    for (const uint32_t variable : scope) out.value(result.model().variable_name(variable));
  });
  out.key("probabilities").values(result.joint());
}

void write_best(Scope maximised, const Result& result, size_t rank, Writer& out) {
  const Model& model = result.model();
  const auto best = result.best(rank);
  const auto write_state = [&](uint32_t variable) {
    if (best[variable] == MRF_UNOBSERVED) return;
    out.member(model.variable_name(variable), model.state_name(variable, best[variable]));
  };
  out.key("assignment").object([&] {
    for (const uint32_t variable : maximised) write_state(variable);
    for (uint32_t variable = 0; maximised.empty() && variable < best.size(); ++variable) write_state(variable);
  });
  out.member("log_measure", result.best_log_measure(rank));
}

}  // namespace

const char* quality_name(mrf_quality quality) {
  return quality == MRF_EXACT ? "exact" : quality == MRF_CONVERGED ? "converged" : "unconverged";
}

const char* kind_name(mrf_kind kind) {
  return kind == MRF_KIND_EXACT ? "exact" : kind == MRF_KIND_STOCHASTIC ? "stochastic" : "approximate";
}

void write_answer(const Request& request, const Result& result, Warnings warnings, Writer& out) {
  const mrf_answer& answer = result.answer();
  const Model& model = result.model();
  const auto has = [&](mrf_outputs output) { return (answer.outputs & output) != 0; };
  out.member("backend", result.backend());
  out.member("quality", quality_name(answer.quality));
  out.key("warnings").values(warnings);
  out.key("diagnostics").object([&] {
    for (const auto& [name, figure] : result.diagnostics()) out.member(name, figure);
  });

  if (has(MRF_LOG_Z)) out.member("log_z", answer.log_z);
  if (has(MRF_LOG_Z_ERROR)) out.member("log_z_error", answer.log_z_error);
  if (has(MRF_LOG_Z_LOWER_BOUND)) out.member("log_z_lower_bound", answer.log_z_lower_bound);
  if (has(MRF_LOG_Z_UPPER_BOUND)) out.member("log_z_upper_bound", answer.log_z_upper_bound);
  if (has(MRF_MARGINALS)) out.key("marginals").by_state(model, answer.marginals);
  if (has(MRF_MARGINAL_ERRORS)) out.key("standard_errors").by_state(model, answer.marginal_errors);
  if (has(MRF_COUNTS)) out.key("counts").numbers(result.counts().size(), [&](size_t at) { return answer.counts[at]; });
  if (has(MRF_JOINTS)) out.key("joint").object([&] { write_joint(request.joints.front(), result, out); });
  if (has(MRF_BEST)) write_best(request.maximised, result, 0, out);
  if (has(MRF_BEST_UPPER_BOUND)) out.member("log_measure_upper_bound", answer.best_upper_bound);
  if (has(MRF_BEST) && request.best_count > 1) {
    out.key("runners_up").array([&] {
      for (size_t rank = 1; rank < answer.best_count; ++rank) {
        out.object([&] { write_best(request.maximised, result, rank, out); });
      }
    });
  }
}

void write_batch_notes(const BatchResult& result, Writer& out) {
  out.member("backend", result.backend().empty() ? std::nullopt : std::optional(result.backend()));
  out.member("quality", quality_name(result.quality()));
  out.key("warnings").values(result.warnings());
}

void write_estimate(const mrf_estimate& estimate, Writer& out) {
  out.member("kind", kind_name(estimate.kind));
  out.member("seconds", estimate.seconds);
  out.member("bytes", bytes_of(estimate));
}

}  // namespace mrf::reports
