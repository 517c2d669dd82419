#include "tests/properties/asking.h"

#include <algorithm>
#include <string>

#include "tests/properties/rewriting.h"

namespace mrf::test {
namespace {

// The model's number for each variable and state of the trial.
struct Numbering {
  std::vector<uint32_t> variables;
  std::vector<std::vector<uint32_t>> states;

  Numbering(const Trial& trial, const Model& model) {
    for (const uint32_t cardinality : trial.cardinalities) {
      variables.push_back(model.variable(std::to_string(variables.size())));
      auto& numbers = states.emplace_back();
      while (numbers.size() < cardinality)
        numbers.push_back(model.state(variables.back(), std::to_string(numbers.size())));
    }
  }

  std::vector<uint32_t> of(std::vector<uint32_t> scope) const {
    for (uint32_t& variable : scope) variable = variables[variable];
    return scope;
  }

  void append_assignment(std::span<const int32_t> theirs, std::vector<int32_t>& ours) const {
    for (size_t v = 0; v < variables.size(); ++v) {
      const int32_t state = theirs[variables[v]];
      const auto place = std::find(states[v].begin(), states[v].end(), static_cast<uint32_t>(state));
      ours.push_back(place == states[v].end() ? state : static_cast<int32_t>(place - states[v].begin()));
    }
  }
};

conformance::Reply to_reply(const Result& result, const Trial& trial, double log_scale) {
  const Numbering numbering(trial, result.model());
  conformance::Reply reply{.answer = result.answer()};
  mrf_answer& answer = reply.answer;
  for (double* log : {&answer.log_z, &answer.log_z_lower_bound, &answer.log_z_upper_bound, &answer.best_upper_bound}) {
    *log -= log_scale;
  }
  for (size_t v = 0; v < trial.cardinalities.size() && result.has(MRF_MARGINALS); ++v) {
    for (const uint32_t state : numbering.states[v]) {
      reply.marginals.push_back(result.marginal(numbering.variables[v])[state]);
      if (!result.has(MRF_MARGINAL_ERRORS)) continue;
      reply.marginal_errors.push_back(result.standard_errors(numbering.variables[v])[state]);
    }
  }
  if (result.has(MRF_COUNTS)) reply.counts.assign(result.counts().begin(), result.counts().end());
  if (result.has(MRF_HESSIAN_PRODUCT)) {
    reply.hessian_product.assign(result.hessian_product().begin(), result.hessian_product().end());
  }
  for (size_t joint = 0; joint < trial.question.joints.size(); ++joint) {
    const auto& scope = trial.question.joints[joint];
    for_each_entry(trial.cardinalities, scope, [&](const std::vector<uint32_t>& states) {
      size_t entry = 0;
      for (const uint32_t v : scope) entry = entry * trial.cardinalities[v] + numbering.states[v][states[v]];
      reply.joints.push_back(result.joint(joint)[entry]);
    });
  }
  for (size_t rank = 0; result.has(MRF_BEST) && rank < answer.best_count; ++rank) {
    numbering.append_assignment(result.best(rank), reply.best);
    reply.best_log_measures.push_back(result.best_log_measure(rank) - log_scale);
  }
  for (size_t row = 0; row < result.sample_count(); ++row)
    numbering.append_assignment(result.sample(row), reply.samples);
  return reply;
}

std::vector<double> direction_for(const Trial& trial, const Model& model) {
  return trial.question.direction((trial.question.outputs & MRF_HESSIAN_PRODUCT) != 0 ? model.graph().entry_total()
                                                                                      : 0);
}

Request to_request(const Trial& trial, const Model& model, const std::vector<double>& direction) {
  const Numbering numbering(trial, model);
  const conformance::Question& question = trial.question;
  Request request{.outputs = question.outputs,
                  .evidence = Assignment(trial.evidence.size(), MRF_UNOBSERVED),
                  .best_count = question.best_count,
                  .maximised = numbering.of(question.maximised),
                  .sample_count = question.sample_count,
                  .seed = question.seed,
                  .direction = direction};
  for (const auto& scope : question.joints) request.joints.push_back(numbering.of(scope));
  for (size_t v = 0; v < trial.evidence.size(); ++v) {
    if (trial.evidence[v] == MRF_UNOBSERVED) continue;
    request.evidence[numbering.variables[v]] = static_cast<int32_t>(numbering.states[v][trial.evidence[v]]);
  }
  return request;
}

}  // namespace

mrf_estimate estimate(const Session& session, const Trial& trial) {
  return session.estimate(to_request(trial, session.model(), direction_for(trial, session.model())));
}

std::optional<conformance::Reply> ask(const Session& session, const Trial& trial, double log_scale,
                                      std::span<const double> log_tables) {
  const std::vector<double> direction = direction_for(trial, session.model());
  Request request = to_request(trial, session.model(), direction);
  request.log_tables = log_tables;
  try {
    return to_reply(session.run(request), trial, log_scale);
  } catch (const Error& error) {
    if (error.status() != MRF_IMPOSSIBLE) throw;
    return std::nullopt;
  }
}

}  // namespace mrf::test
