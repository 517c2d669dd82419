#include "host/runtime/session/request.h"

#include "core/log_space.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime {
namespace {

constexpr mrf_outputs kAskable = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS | MRF_BEST | MRF_SAMPLES;

// Returns whether any variable has a state.
bool check_assignment(const int32_t* states, int32_t least, const char* what, const mrf_model& model) {
  const Graph& graph = model.graph();
  bool any = false;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (states[variable] < least || states[variable] >= static_cast<int32_t>(graph.cardinalities[variable])) {
      fail(MRF_INVALID, "the {} gives \"{}\" the state {}; it has {} states, numbered from 0", what,
           model->variable_name(variable), states[variable], graph.cardinalities[variable]);
    }
    any |= states[variable] >= 0;
  }
  return any;
}

void check_start(const mrf_request& request, const mrf_model& model) {
  const Graph& graph = model.graph();
  check_assignment(request.start, 0, "start", model);
  for (uint32_t variable = 0; request.evidence != nullptr && variable < graph.variable_count; ++variable) {
    const int32_t seen = request.evidence[variable];
    if (seen == MRF_UNOBSERVED || seen == request.start[variable]) continue;
    fail(MRF_INVALID, R"(the start contradicts the evidence: it has "{}" in state "{}", and "{}" was observed)",
         model->variable_name(variable), model->state_name(variable, request.start[variable]),
         model->state_name(variable, seen));
  }
  const double* log_tables = request.log_tables != nullptr ? request.log_tables : model->log_tables().data();
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    if (graph.table_of(factor, log_tables)[graph.entry(scope, request.start)] > core::kLogZero) continue;
    fail(MRF_INVALID, "the start has measure zero: the factor on {} forbids it",
         listing(scope.size(), [&](size_t i) { return model->variable_name(scope[i]); }));
  }
}

void check_joints(const mrf_request& request, const mrf_model& model) {
  if (request.joint_count == 0) fail(MRF_INVALID, "joints are asked for, but no scope is given");
  const auto starts = c_array(request.joint_starts, request.joint_count + uint64_t{1}, "joint_starts");
  if (starts[0] != 0 || !std::is_sorted(starts.begin(), starts.end()))
    fail(MRF_INVALID, "joint_starts must rise from 0");
  const Scope scopes = c_array(request.joint_scopes, starts.back(), "joint_scopes");
  double total = 0;
  for (uint32_t joint = 0; joint < request.joint_count; ++joint) {
    const Scope scope = scopes.subspan(starts[joint], starts[joint + 1] - starts[joint]);
    at([] { return "the joint"; }, [&] { model->check_scope(scope); });
    double size = 1;
    for (const uint32_t variable : scope) size *= model.graph().cardinalities[variable];
    total += size;
  }
  if (total > double{MRF_MAX_TABLE_SIZE}) {
    fail(MRF_TOO_LARGE, "the joint has {:.3g} entries, and the limit is {}; ask for fewer variables", total,
         int{MRF_MAX_TABLE_SIZE});
  }
}

}  // namespace

mrf_request checked_request(const mrf_request* given, const mrf_model& model) {
  mrf_request request = c_options(given, "mrf_request");
  if (request.outputs == 0) request.outputs = MRF_MARGINALS;
  if ((request.outputs & ~kAskable) != 0)
    fail(MRF_UNSUPPORTED, "the outputs {:#x} cannot be asked for", request.outputs & ~kAskable);
  const auto asks = [&](mrf_outputs output) { return (request.outputs & output) != 0; };

  if (request.evidence != nullptr && !check_assignment(request.evidence, MRF_UNOBSERVED, "evidence", model))
    request.evidence = nullptr;
  if (request.log_tables != nullptr) {
    at([] { return "log_tables"; }, [&] { check_log_values({request.log_tables, model.graph().entry_total()}); });
  }
  if (request.start != nullptr) check_start(request, model);

  if (asks(MRF_JOINTS)) {
    check_joints(request, model);
  } else {
    request.joint_count = 0;
  }
  if (asks(MRF_BEST)) {
    request.best_count = std::max(request.best_count, 1U);
    at([] { return "the variables to maximise"; },
       [&] { model->check_scope(c_array(request.maximised, request.maximised_count, "maximised")); });
  } else {
    request.best_count = request.maximised_count = 0;
  }
  if (!asks(MRF_SAMPLES)) request.sample_count = 0;
  return request;
}

}  // namespace mrf::runtime
