#include "host/learning/log_measures.h"

#include <numeric>

#include "core/execution/batch.h"
#include "core/graph/assignment.h"

namespace mrf::runtime {

// Log Z has the planned time, and the rows with something missing share as much again.
LogMeasures::LogMeasures(const Model& model, const MergedRows& rows, const Backend& backend, uint64_t seed,
                         bool wants_z, Context context) {
  const double* log_tables = model.log_tables().data();
  const auto structure = std::make_shared<const core::Structure>(model.graph(), log_tables);
  Programs programs(backend);
  core::Signature signature = {structure.get(), MRF_LOG_Z, MRF_TABLES_CONSTANT, {1, backend.budget().planned_seconds}};
  if (wants_z) {
    const core::Lease lease(programs.cache, signature, nullptr, context);
    digest.add(lease.program());
    lease.run(context, {sizeof(mrf_query), MRF_LOG_Z, log_tables, nullptr, nullptr, seed}, whole, digest.runs);
  }

  double gappy_rows = 0;
  for (size_t index = 0; index < rows.count(); ++index) gappy_rows += core::is_complete(rows.row(index)) ? 0 : 1;
  signature.workload = {1, backend.budget().planned_seconds / std::max(gappy_rows, 1.0), context.threads(),
                        core::kUsualBatchSize};
  std::vector<uint64_t> seeds(rows.count());
  std::iota(seeds.begin(), seeds.end(), seed + 1);
  const mrf_batch batch = {.size = sizeof(mrf_batch),
                           .outputs = MRF_LOG_Z,
                           .row_count = rows.count(),
                           .evidence = rows.states().data(),
                           .log_tables = log_tables,
                           .seeds = seeds.data()};
  core::AnswerBuffer room;
  mrf_batch_answer answer = room.for_batch(rows.count(), {structure->graph(), batch});
  core::Digest of_batch = core::run_batch(programs.cache, signature, batch, {.stage = "scoring"}, answer, context);
  of_batch.runs = {};
  digest.add(of_batch);
  of_rows.assign(answer.log_z, answer.log_z + rows.count());
  quality = std::max(whole.quality, answer.quality);
}

}  // namespace mrf::runtime
