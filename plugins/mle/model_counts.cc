#include "plugins/mle/model_counts.h"

namespace mrf::mle {

ModelCounts::ModelCounts(core::Context context, const plugin::Job& job, double run_count)
    : context_(context),
      seed_(job.seed),
      structure_(
          std::make_shared<const core::Structure>(Graph(job.examples[0]->graph), core::Example(job.examples[0]).base)),
      signature_(core::signature_of(*structure_, MRF_COUNTS, {run_count, job.time_limit / run_count})),
      cache_(job.backend, job.memory_limit / 2),  // There are other programs too.
      kind_(cache_.plan(signature_, context).kind) {}

const core::Lease& ModelCounts::lease() {
  return lease_ ? *lease_ : lease_.emplace(cache_, signature_, nullptr, context_, core::Lease::kLasting);
}

void ModelCounts::count(const double* log_tables, double* counts) {
  const mrf_query query = {
      .size = sizeof(mrf_query), .outputs = MRF_COUNTS, .log_tables = log_tables, .seed = seed_, .continues = 1};
  auto answer = sized<mrf_answer>();
  answer.counts = counts;
  core::Notes unheard;
  lease().run(context_, query, answer, unheard);
}

}  // namespace mrf::mle
