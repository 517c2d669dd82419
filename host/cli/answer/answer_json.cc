#include "host/cli/answer/answer.h"

namespace mrf::cli {
namespace {

void write_by_state(const Model& model, const double* by_state, JsonWriter& json) {
  const Graph graph = model.graph();
  json.object([&] {
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      json.key(model.variable_name(variable)).object([&] {
        const auto values = graph.states_of(variable, by_state);
        for (uint32_t state = 0; state < values.size(); ++state) {
          json.member(model.state_name(variable, state), values[state]);
        }
      });
    }
  });
}

void write_joint(Scope scope, const Result& result, JsonWriter& json) {
  json.object([&] {
    json.key("variables").array([&] {
      for (const uint32_t variable : scope) json.value(result.model().variable_name(variable));
    });
    json.key("probabilities").values(result.joint());
  });
}

void write_best(const Request& request, const Result& result, size_t rank, JsonWriter& json) {
  const Model& model = result.model();
  const auto best = result.best(rank);
  const auto write_state = [&](uint32_t variable) {
    json.member(model.variable_name(variable), model.state_name(variable, best[variable]));
  };
  json.key("assignment").object([&] {
    for (const uint32_t variable : request.maximised) write_state(variable);
    for (uint32_t variable = 0; request.maximised.empty() && variable < best.size(); ++variable) write_state(variable);
  });
  json.member("log_measure", result.best_log_measure(rank));
}

}  // namespace

void write_answer(const Request& request, const Result& result, JsonWriter& json) {
  const mrf_answer& answer = result.answer();
  json.member("backend", result.backend());
  json.member("quality", quality_name(answer.quality));
  json.key("warnings").values(warnings_given());
  json.key("diagnostics").object([&] {
    for (const auto& [name, value] : result.diagnostics()) json.member(name, value);
  });

  if (result.has(MRF_LOG_Z)) json.member("log_z", answer.log_z);
  if (result.has(MRF_LOG_Z_ERROR)) json.member("log_z_error", answer.log_z_error);
  if (result.has(MRF_LOG_Z_LOWER_BOUND)) json.member("log_z_lower_bound", answer.log_z_lower_bound);
  if (result.has(MRF_LOG_Z_UPPER_BOUND)) json.member("log_z_upper_bound", answer.log_z_upper_bound);
  if (result.has(MRF_MARGINALS)) write_by_state(result.model(), answer.marginals, json.key("marginals"));
  if (result.has(MRF_MARGINAL_ERRORS)) {
    write_by_state(result.model(), answer.marginal_errors, json.key("standard_errors"));
  }
  if (result.has(MRF_JOINTS)) write_joint(request.joints.front(), result, json.key("joint"));
  if (result.has(MRF_BEST)) write_best(request, result, 0, json);
  if (result.has(MRF_BEST_UPPER_BOUND)) json.member("log_measure_upper_bound", answer.best_upper_bound);
  if (result.has(MRF_BEST) && request.best_count > 1) {
    json.key("runners_up").array([&] {
      for (size_t rank = 1; rank < answer.best_count; ++rank) {
        json.object([&] { write_best(request, result, rank, json); });
      }
    });
  }
}

}  // namespace mrf::cli
