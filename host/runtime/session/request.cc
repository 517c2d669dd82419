#include "host/runtime/session/request.h"

#include "core/execution/outputs.h"
#include "core/graph/assignment.h"
#include "core/log_space.h"
#include "host/runtime/arguments.h"
#include "host/runtime/session/soft_evidence.h"

namespace mrf::runtime {
namespace {

constexpr mrf_outputs kAskable = MRF_LOG_Z | core::kArrayOutputs;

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
  for (const mrf_likelihood& likelihood : std::span(request.likelihoods, request.likelihood_count)) {
    if (likelihood.values[request.start[likelihood.variable]] > 0) continue;
    fail(MRF_INVALID, "the start has measure zero: the likelihood of \"{}\" forbids it",
         model->variable_name(likelihood.variable));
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

void check_maximised(const uint32_t* variables, uint32_t count, const mrf_model& model) {
  at([] { return "the variables to maximise"; }, [&] { model->check_scope(c_array(variables, count, "maximised")); });
}

void check_likelihood(const double* values, uint32_t variable, const mrf_model& model) {
  for (uint32_t state = 0; state < model.graph().cardinalities[variable]; ++state) {
    if (values[state] >= 0 && std::isfinite(values[state])) continue;
    fail(MRF_INVALID, R"(the likelihood of "{}" is {} in the state "{}"; it must be finite, and not negative)",
         model->variable_name(variable), values[state], model->state_name(variable, state));
  }
}

void check_likelihoods(std::span<const mrf_likelihood> likelihoods, size_t row_count, const mrf_model& model) {
  at([] { return "the likelihoods"; }, [&] { model->check_scope(variables_of(likelihoods)); });
  for (const auto& [variable, by_row, given] : likelihoods) {
    const double* values = row_count > 0 ? &required(given, "a likelihood's values") : nullptr;
    for (size_t row = 0; row < (by_row != 0 ? row_count : std::min<size_t>(row_count, 1)); ++row) {
      const auto check = [&, variable = variable] {
        check_likelihood(values + row * model.graph().cardinalities[variable], variable, model);
      };
      by_row != 0 ? at([&] { return row_name(row); }, check) : check();
    }
  }
}

void check_direction(std::span<const double> direction) {
  const auto bad =
      std::ranges::find_if(direction, [](double value) { return !(std::abs(value) <= MRF_MAX_DIRECTION); });
  if (bad == direction.end()) return;
  fail(MRF_INVALID, "entry {} of the direction is {}; it must be within {} of 0", bad - direction.begin(), *bad,
       MRF_MAX_DIRECTION);
}

void check_rows(const int32_t* rows, size_t row_count, const mrf_model& model) {
  const size_t row = core::find_row_out_of_range(model.graph(), rows, row_count);
  if (row == row_count) return;
  at([&] { return row_name(row); },
     [&] { check_assignment(rows + row * model.graph().variable_count, MRF_UNOBSERVED, "evidence", model); });
}

}  // namespace

std::string row_name(size_t row) { return fmt::format("row {} (index {})", row + 1, row); }

mrf_batch_request checked_request(const mrf_batch_request* given, const mrf_model& model) {
  constexpr mrf_outputs kAskableInBatches = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_BEST;
  mrf_batch_request request = c_options(&required(given, "request"), "mrf_batch_request");
  if (request.outputs == 0) request.outputs = MRF_MARGINALS;
  if ((request.outputs & ~kAskableInBatches) != 0) {
    fail(MRF_UNSUPPORTED, "the outputs {:#x} cannot be asked for in a batch", request.outputs & ~kAskableInBatches);
  }
  const auto asks = [&](mrf_outputs output) { return (request.outputs & output) != 0; };
  if (!asks(MRF_MARGINALS)) request.queried_count = 0;
  if (!asks(MRF_BEST)) request.maximised_count = 0;
  if (!asks(MRF_COUNTS)) request.weights = nullptr;
  if (request.log_tables == nullptr) request.tables_by_row = 0;

  if (request.evidence != nullptr) check_rows(request.evidence, request.row_count, model);
  const size_t entries = model.graph().entry_total();
  for (size_t row = 0; request.log_tables != nullptr && row < (request.tables_by_row != 0 ? request.row_count : 1);
       ++row) {
    at([&] { return request.tables_by_row != 0 ? "log_tables of " + row_name(row) : "log_tables"; },
       [&] {
         check_log_values({request.log_tables + row * entries, entries});
       });
  }
  check_likelihoods(c_array(request.likelihoods, request.likelihood_count, "likelihoods"), request.row_count, model);
  at([] { return "the query"; },
     [&] { model->check_scope(c_array(request.queried, request.queried_count, "queried")); });
  check_maximised(request.maximised, request.maximised_count, model);
  for (size_t row = 0; request.weights != nullptr && row < request.row_count; ++row) {
    if (!std::isfinite(request.weights[row]))
      fail(MRF_INVALID, "{}: its weight is {}", row_name(row), request.weights[row]);
  }
  return request;
}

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
  if (request.likelihood_count > 0) {
    check_likelihoods(c_array(request.likelihoods, request.likelihood_count, "likelihoods"), 1, model);
  }
  if (request.start != nullptr) check_start(request, model);

  if (asks(MRF_JOINTS)) {
    check_joints(request, model);
  } else {
    request.joint_count = 0;
  }
  if (asks(MRF_BEST)) {
    request.best_count = std::max(request.best_count, 1U);
    check_maximised(request.maximised, request.maximised_count, model);
  } else {
    request.best_count = request.maximised_count = 0;
  }
  if (!asks(MRF_SAMPLES)) request.sample_count = 0;
  if (asks(MRF_HESSIAN_PRODUCT)) {
    check_direction(c_array(request.direction, model.graph().entry_total(), "direction"));
  } else {
    request.direction = nullptr;
  }
  return request;
}

}  // namespace mrf::runtime
