#include "host/runtime/session/search_start.h"

namespace mrf::runtime {

std::vector<int32_t> search_start(Programs& programs, const core::Signature& signature, const mrf_query& query,
                                  Context context) {
  constexpr double kShare = 1.0 / 3;
  if (signature.maximised.empty() || query.start != nullptr || programs.backend.is_named() ||
      programs.cache.plan(signature, context).kind == MRF_KIND_EXACT) {
    return {};
  }
  core::Signature whole = {.structure = signature.structure,
                           .outputs = MRF_BEST,
                           .table_promise = signature.table_promise,
                           .workload = signature.workload,
                           .best_count = 1,
                           .evidence = signature.evidence};
  whole.workload.seconds_per_run *= kShare;
  mrf_query asked = query;
  asked.outputs = MRF_BEST;
  std::vector<int32_t> best(signature.structure->graph().variable_count);
  double log_measure = 0;
  mrf_answer answer = {.size = sizeof(mrf_answer), .best = best.data(), .best_log_measures = &log_measure};
  Notes unheard;
  const core::CallContext brief(context, unheard, {.time_limit = 1.2 * kShare * context.seconds_left()});
  const auto search = [&] {
    const Context limited(brief.get());
    core::Lease(programs.cache, whole, query.evidence, limited).run(limited, asked, answer, unheard);
  };
  return to_status(search, [](const char* /*reason*/) {}) == MRF_OK ? best : std::vector<int32_t>();
}

}  // namespace mrf::runtime
