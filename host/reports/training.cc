#include "host/reports/training.h"

#include "host/reports/answer.h"

namespace mrf::reports {
namespace {

const char* ending_name(mrf_ending ending) {
  switch (ending) {
    case MRF_ENDED_CONVERGED:
      return "converged";
    case MRF_ENDED_EARLY:
      return "early";
    case MRF_ENDED_AT_LIMIT:
      return "at_limit";
    case MRF_ENDED_INTERRUPTED:
      return "interrupted";
    default:
      return "stalled";
  }
}

}  // namespace

void write_training_report(const TrainingReport& report, const TrainingOptions& options, Warnings warnings,
                           Writer& out) {
  out.member("trainer", report.trainer);
  out.member("method", report.method);
  if (*report.backend != '\0') out.member("backend", report.backend);
  out.member("weights", report.weight_count);
  out.member("l1", options.l1);
  out.member("l2", options.l2);
  out.member("iterations", report.iterations);
  out.member("converged", report.converged());
  out.member("ending", ending_name(report.ending));
  out.member("objective", if_known(report.objective));
  out.member_if_known("mean_log_likelihood", report.mean_log_likelihood);
  if (!std::isnan(report.mean_log_likelihood)) out.member("quality", quality_name(report.quality));
  out.member_if_known("moment_gap", report.moment_gap);
  out.member_if_known(
      report.held_out_is_pseudo != 0 ? "held_out_mean_pseudo_log_likelihood" : "held_out_mean_log_likelihood",
      report.mean_held_out);
  out.key("warnings").values(warnings);
}

void write_fit_report(const TrainingReport& report, const TrainingOptions& options, Warnings warnings, Writer& out) {
  out.member("dropped_factors", report.dropped_factor_count);
  write_training_report(report, options, warnings, out);
}

void write_scores(const Scores& scores, const ScoredRows& rows, Warnings warnings, Writer& out) {
  const auto write_each = [&](const char* key, double offset) {
    if (!rows.lists_each) return;
    out.key(key).numbers(rows.count, [&](size_t row) {
      return scores.row_scores[rows.merged_into.empty() ? row : rows.merged_into[row]] + offset;
    });
  };
  out.member("rows", rows.count);
  out.member("row_weight", scores.row_weight);
  out.key("warnings").values(warnings);
  out.member(rows.pseudo ? "mean_pseudo_log_likelihood" : "mean_log_likelihood", scores.mean);
  if (rows.pseudo) return write_each("pseudo_log_likelihoods", 0);
  out.member("backend", scores.backend);
  out.member("quality", quality_name(scores.quality));
  out.member("log_z", scores.log_z);
  out.member_if_known("log_z_error", scores.log_z_error);
  write_each("log_measures", scores.log_z);
  write_each("log_probabilities", 0);
}

}  // namespace mrf::reports
