#include "core/execution/signature.h"

#include <algorithm>
#include <string_view>

namespace mrf::core {
namespace {

template <class T>
size_t hash_of(const std::vector<T>& values) {
  if (values.empty()) return 0;
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

}  // namespace

size_t Signature::Hash::operator()(const Signature& signature) const {
  return reinterpret_cast<uintptr_t>(signature.structure) * 64 + signature.outputs + hash_of(signature.evidence) +
         3 * hash_of(signature.joint_scopes) + 5 * hash_of(signature.maximised);
}

void Signature::promise_variables(const int32_t* assignment) {
  evidence.resize(structure->graph().variable_count);
  std::transform(assignment, assignment + evidence.size(), evidence.begin(),
                 [](int32_t state) { return state == MRF_UNOBSERVED ? state : int32_t{MRF_ANY_STATE}; });
  if (std::ranges::count(evidence, MRF_ANY_STATE) == 0) evidence.clear();
}

mrf_problem Signature::problem(uint64_t memory_limit) const {
  static constexpr uint64_t kNoJoints = 0;
  return {
      .size = sizeof(mrf_problem),
      .outputs = outputs,
      .graph = &structure->graph(),
      .joint_count = static_cast<uint32_t>(joint_starts.empty() ? 0 : joint_starts.size() - 1),
      .joint_starts = joint_starts.empty() ? &kNoJoints : joint_starts.data(),
      .joint_scopes = joint_scopes.data(),
      .best_count = best_count,
      .maximised_count = static_cast<uint32_t>(maximised.size()),
      .maximised = maximised.data(),
      .memory_limit = memory_limit,
      .time_limit = workload.run_count * workload.seconds_per_run,
      .run_count = workload.run_count,
      .state_count = workload.state_count,
      .table_promise = table_promise,
      .log_tables = structure->log_tables(),
      .evidence = evidence.empty() ? nullptr : evidence.data(),
      .wants_exact = wants_exact ? 1 : 0,
      .batch_size = workload.batch_size,
  };
}

}  // namespace mrf::core
