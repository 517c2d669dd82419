#include "host/runtime/session/signature.h"

#include <algorithm>

namespace mrf::runtime {

Signature::Signature(const mrf_request& request, Promises promises, const Graph& graph)
    : outputs_(request.outputs),
      best_count_(request.best_count),
      promises_(promises),
      joint_starts_(1),
      maximised_(request.maximised, request.maximised + request.maximised_count) {
  if (request.joint_count > 0) {
    joint_starts_.assign(request.joint_starts, request.joint_starts + request.joint_count + 1);
    joint_scopes_.assign(request.joint_scopes, request.joint_scopes + joint_starts_.back());
  }
  if (promises.evidence == EvidencePromise::kNothing) return;
  for (const int32_t state : std::span(request.evidence, graph.variable_count)) evidence_.push_back(promised(state));
}

int32_t Signature::promised(int32_t state) const {
  return state >= 0 && promises_.evidence == EvidencePromise::kVariables ? MRF_ANY_STATE : state;
}

bool Signature::matches(const mrf_request& request, Promises promises) const {
  const auto begins = [](const auto& ours, const auto* theirs) { return std::equal(ours.begin(), ours.end(), theirs); };
  return outputs_ == request.outputs && promises_ == promises && best_count_ == request.best_count &&
         maximised_.size() == request.maximised_count && begins(maximised_, request.maximised) &&
         joint_starts_.size() == request.joint_count + size_t{1} &&
         (request.joint_count == 0 ||
          (begins(joint_starts_, request.joint_starts) && begins(joint_scopes_, request.joint_scopes))) &&
         std::equal(evidence_.begin(), evidence_.end(), request.evidence,
                    [&](int32_t ours, int32_t theirs) { return ours == promised(theirs); });
}

mrf_request Signature::request() const {
  return {
      .size = sizeof(mrf_request),
      .outputs = outputs_,
      .joint_count = static_cast<uint32_t>(joint_starts_.size() - 1),
      .joint_starts = joint_starts_.data(),
      .joint_scopes = joint_scopes_.data(),
      .best_count = best_count_,
      .maximised_count = static_cast<uint32_t>(maximised_.size()),
      .maximised = maximised_.data(),
  };
}

mrf_problem Signature::problem(const mrf_model& model, const Budget& budget) const {
  const mrf_request asked = request();
  return {
      .size = sizeof(mrf_problem),
      .outputs = asked.outputs,
      .graph = &model.graph(),
      .joint_count = asked.joint_count,
      .joint_starts = asked.joint_starts,
      .joint_scopes = asked.joint_scopes,
      .best_count = asked.best_count,
      .maximised_count = asked.maximised_count,
      .maximised = asked.maximised,
      .memory_limit = budget.memory_limit,
      .time_limit = budget.planned_seconds * budget.run_count,
      .run_count = budget.run_count,
      .state_count = 1,
      .table_promise = promises_.tables,
      .log_tables = model->log_tables().data(),
      .evidence = evidence_.empty() ? nullptr : evidence_.data(),
  };
}

}  // namespace mrf::runtime
