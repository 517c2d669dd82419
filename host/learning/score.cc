// The C API for scoring rows.
#include <cmath>

#include "core/graph/assignment.h"
#include "core/graph/unweighted_graph.h"
#include "core/log_space.h"
#include "core/parallel.h"
#include "core/training/conditionals.h"
#include "host/learning/c_texts.h"
#include "host/learning/log_measures.h"
#include "host/runtime/arguments.h"
#include "mrf/library.hpp"

namespace mrf::runtime {
namespace {

struct OwnedScores : mrf_scores {
  std::vector<double> by_row;
  std::string backends;
  CTexts sentences;
};

// Each of these two returns a score for each merged row.
std::vector<double> pseudo_scores(const Model& model, const MergedRows& rows, Context context, Notes& notes) {
  const core::UnweightedGraph unweighted(model.graph());
  const std::vector<double> log_tables = unweighted.expand(model.log_tables().data());
  const core::Conditionals conditionals(unweighted.graph());
  std::vector<double> scores(rows.count());
  core::parallel_ranges(context, rows.count(), 256, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    context.throw_if_stopped();
    core::Conditionals::Scratch scratch;
    for (size_t index = begin; index < end; ++index) {
      scores[index] = conditionals.log_probability(log_tables.data(), rows.row(index).data(), scratch);
    }
  });
  if (!core::is_complete(rows.states())) {
    notes.warn("Pseudo-likelihood leaves out a variable in the rows where it or a neighbour is missing.");
  }
  return scores;
}

std::vector<double> likelihood_scores(const Model& model, const MergedRows& rows, const Backend& backend,
                                      const mrf_score_options& options, Context context, OwnedScores& scores,
                                      Notes& notes) {
  LogMeasures measures(model, rows, backend, options.seed, options.measure == 0, context);
  for (const std::string& sentence : measures.digest.warnings(measures.quality)) notes.warn(sentence);
  scores.quality = measures.quality;
  scores.backends = measures.digest.backends();
  if (options.measure != 0) return std::move(measures.of_rows);
  scores.log_z = measures.whole.log_z;
  if ((measures.whole.outputs & MRF_LOG_Z_ERROR) != 0) scores.log_z_error = measures.whole.log_z_error;
  if (scores.quality != MRF_EXACT) {
    notes.warn(scores.quality == MRF_CONVERGED
                   ? "Z is estimated, so the log-probabilities are too."
                   : "Z is estimated, and the estimate has not converged; raise the time limit.");
  }
  for (double& measure : measures.of_rows) measure -= scores.log_z;
  return std::move(measures.of_rows);
}

std::unique_ptr<OwnedScores> score_rows(const Host& host, const Model& model, MergedRows rows,
                                        const mrf_score_options& options) {
  if (options.pseudo != 0 && options.measure != 0)
    fail(MRF_INVALID, "ask for the measure or the pseudo-likelihood, not both");
  if (options.allows_impossible == 0) rows.refuse_forbidden(model);
  const Backend backend(host, c_options(options.backend, "mrf_backend_options"));
  const Call call(host, options.monitor, backend.budget().time_limit);
  auto scores = std::make_unique<OwnedScores>();
  scores->size = sizeof(mrf_scores);
  scores->quality = MRF_EXACT;
  scores->log_z = scores->log_z_error = NAN;
  Notes notes;
  std::vector<double> merged;
  call.run([&] {
    rows.reweight(call.context(), options.reweight);
    merged = options.pseudo != 0 ? pseudo_scores(model, rows, call.context(), notes)
                                 : likelihood_scores(model, rows, backend, options, call.context(), *scores, notes);
  });

  for (size_t index = 0; index < rows.count(); ++index) {
    const double weight = rows.weights()[index];
    if (merged[index] == core::kLogZero && weight > 0 && options.allows_impossible == 0)
      rows.refuse_as_impossible(model, index);
    if (merged[index] == core::kLogZero) notes.warn("Some rows are impossible under the model.");
    scores->row_weight += weight;
    if (weight > 0) scores->mean += weight * merged[index];
  }
  scores->mean /= scores->row_weight;
  for (const size_t index : rows.merged_into()) scores->by_row.push_back(merged[index]);
  scores->row_scores = scores->by_row.data();
  scores->row_count = scores->by_row.size();
  scores->backend = scores->backends.c_str();
  scores->warnings = scores->sentences.assign(notes.warnings);
  scores->warning_count = notes.warnings.size();
  return scores;
}

}  // namespace

MRF_API mrf_status mrf_score(const mrf_host* host, const mrf_model* model, const mrf_rows* rows,
                             const mrf_score_options* options, mrf_scores** scores) {
  return guard([&] {
    mrf_scores*& made = required(scores, "scores");
    const Model& network = *required(model, "model");
    made = score_rows(*required(host, "host").value, network, MergedRows(network, rows, true),
                      c_options(options, "mrf_score_options"))
               .release();
  });
}

MRF_API void mrf_scores_free(mrf_scores* scores) { delete static_cast<OwnedScores*>(scores); }

}  // namespace mrf::runtime
