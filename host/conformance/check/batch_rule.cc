#include "host/conformance/check/batch_rule.h"

#include <cmath>

#include "core/execution/outputs.h"
#include "core/random.h"
#include "host/conformance/check/trials.h"
#include "host/conformance/comparison.h"
#include "host/conformance/driver.h"

namespace mrf::conformance {
namespace {

// Rows with gaps of their own, of which some may be impossible. The last `own_tables` tables differ from row to row.
std::vector<Case> random_rows(const Case& model, uint32_t own_tables, uint64_t seed) {
  constexpr size_t kRows = 21;
  const Graph graph = model.graph();
  core::Random random(seed, 2);
  std::vector<Case> rows(kRows, model);
  for (Case& row : rows) {
    for (size_t entry = graph.table_starts[graph.table_count - own_tables]; entry < graph.entry_total(); ++entry) {
      row.log_tables[entry] += random.uniform();
    }
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      row.evidence[variable] =
          random.below(3) == 0 ? static_cast<int32_t>(random.below(graph.cardinalities[variable])) : -1;
    }
  }
  return rows;
}

struct BatchReply {
  std::vector<mrf_status> statuses;
  std::vector<Reply> rows;
  std::vector<double> summed_counts;
};

BatchReply run_as_batch(Driver& driver, const Question& question, std::span<const Case> rows, uint32_t own_tables,
                        const double* weights) {
  const Graph graph = rows.front().graph();
  const auto shared = static_cast<ptrdiff_t>(graph.table_starts[graph.table_count - own_tables]);
  const std::vector<double> shared_tables(rows.front().log_tables.begin(), rows.front().log_tables.begin() + shared);
  const std::vector<uint64_t> seeds(rows.size(), question.seed);
  std::vector<int32_t> evidence;
  std::vector<double> row_tables;
  for (const Case& row : rows) {
    evidence.insert(evidence.end(), row.evidence.begin(), row.evidence.end());
    row_tables.insert(row_tables.end(), row.log_tables.begin() + shared, row.log_tables.end());
  }
  const mrf_batch batch = {sizeof(mrf_batch), question.outputs,  rows.size(), evidence.data(), shared_tables.data(),
                           own_tables,        row_tables.data(), weights,     seeds.data()};

  const core::RowShape shape(graph, batch);
  GuardedArray<int32_t> statuses("statuses", rows.size());
  GuardedArray<double> log_z("log_z", rows.size());
  GuardedArray<double> marginals("marginals", rows.size() * shape.marginals);
  GuardedArray<double> counts("counts", rows.size() * shape.counts + shape.summed_counts);
  GuardedArray<int32_t> best("best", rows.size() * shape.best);
  GuardedArray<double> measures("best_log_measures", rows.size() * shape.best_log_measures);
  std::fill_n(statuses.data(), rows.size(), MRF_UNSUPPORTED);
  std::fill_n(counts.data(), shape.summed_counts, 0.0);
  mrf_batch_answer answer = {
      sizeof(mrf_batch_answer), 0, 0, statuses.data(), log_z.data(), marginals.data(), counts.data(), best.data(),
      measures.data()};
  driver.run_batch(&batch, &answer);

  BatchReply reply = {statuses.contents(), {}, counts.contents()};
  const auto part = [](const auto& array, size_t length, size_t row) {
    const auto values = array.contents();
    return decltype(values)(values.begin() + row * length, values.begin() + (row + 1) * length);
  };
  for (size_t row = 0; row < rows.size(); ++row) {
    reply.rows.push_back({.answer = {.size = sizeof(mrf_answer),
                                     .outputs = answer.outputs,
                                     .quality = answer.quality,
                                     .best_count = static_cast<uint32_t>(shape.best_log_measures),
                                     .log_z = (answer.outputs & MRF_LOG_Z) != 0 ? log_z.contents()[row] : 0},
                          .marginals = part(marginals, shape.marginals, row),
                          .counts = part(counts, shape.counts, row),
                          .best = part(best, shape.best, row),
                          .best_log_measures = part(measures, shape.best_log_measures, row)});
  }
  return reply;
}

void require_near(const char* name, std::span<const double> got, std::span<const double> right, double tolerance) {
  for (size_t i = 0; i < got.size(); ++i) {
    require(std::abs(got[i] - right[i]) <= tolerance * std::max(1.0, std::abs(right[i])),
            "{}[{}] is {} in a batch, and `run` gives {}", name, i, got[i], right[i]);
  }
}

// Best assignments may differ where they tie. A sampler need only be as good as it says.
void require_as_run(const Driver& driver, const Case& row, const Question& question, const Reply& got,
                    const Reply& right) {
  require_well_formed(row, question, got);
  if (driver.estimate.kind == MRF_KIND_STOCHASTIC) return require_as_stated(row, question, got, driver.estimate);
  const double tolerance = driver.estimate.kind == MRF_KIND_EXACT ? 1e-9 : 1e-4;
  if ((got.answer.outputs & right.answer.outputs & MRF_LOG_Z) != 0) {
    require_near("log_z", {&got.answer.log_z, 1}, {&right.answer.log_z, 1}, tolerance);
  }
  require_near("marginals", got.marginals, right.marginals, tolerance);
  require_near("counts", got.counts, right.counts, tolerance);
  require_near("best_log_measures", got.best_log_measures, right.best_log_measures, tolerance);
  if (got.answer.quality == MRF_EXACT) require_as_stated(row, question, got, driver.estimate);
}

void require_summed_counts(Driver& driver, const Question& question, std::span<const Case> rows, uint32_t own_tables) {
  std::vector<double> weights;
  for (size_t row = 0; row < rows.size(); ++row) weights.push_back(static_cast<double>(row % 4) - 1.5);
  const BatchReply summed = run_as_batch(driver, question, rows, own_tables, weights.data());
  std::vector<double> right(summed.summed_counts.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    if (summed.statuses[row] != MRF_OK) continue;
    const Reply alone = driver.run(rows[row], question);
    for (size_t entry = 0; entry < right.size(); ++entry) right[entry] += weights[row] * alone.counts[entry];
  }
  require_near("the summed counts", summed.summed_counts, right, driver.estimate.kind == MRF_KIND_EXACT ? 1e-8 : 1e-3);
}

}  // namespace

bool batches_agree_with_runs(const mrf_plugin& plugin, const Case& model, Question question) {
  if ((question.outputs & (MRF_JOINTS | MRF_SAMPLES)) != 0 || question.best_count > 1) return false;
  question.batch_size = 256;
  Driver driver(plugin, model, question);
  if (!driver.runs_batches()) return false;
  const uint32_t tables = model.graph().table_count;
  bool answered = false;
  for (const uint32_t own_tables : {0U, tables / 2, tables}) {
    const std::vector<Case> rows = random_rows(model, own_tables, question.seed);
    const BatchReply together = run_as_batch(driver, question, rows, own_tables, nullptr);
    for (size_t row = 0; row < rows.size(); ++row) {
      const mrf_status status = together.statuses[row];
      if (status == MRF_UNSUPPORTED) continue;
      Reply right;
      const mrf_status alone = status_of([&] { right = driver.run(rows[row], question); });
      require(status == alone, "a row has the status {} in a batch, and `run` gives {}", status, alone);
      if (status != MRF_OK) continue;
      answered = true;
      require_as_run(driver, rows[row], question, together.rows[row], right);
      const BatchReply single = run_as_batch(driver, question, {&rows[row], 1}, own_tables, nullptr);
      if (single.statuses[0] == MRF_OK) require_as_run(driver, rows[row], question, single.rows[0], right);
    }
    if ((question.outputs & MRF_COUNTS) != 0 && driver.estimate.kind != MRF_KIND_STOCHASTIC) {
      require_summed_counts(driver, question, rows, own_tables);
    }
  }
  return answered;
}

}  // namespace mrf::conformance
