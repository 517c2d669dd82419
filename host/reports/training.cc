#include "host/reports/training.h"

#include <algorithm>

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

void write_path(const TrainingReport& report, Writer& out) {
  out.key("path").array([&] {
    for (uint32_t index = 0; index < report.path_length; ++index) {
      out.object([&] {
        out.member("penalty", report.path[index].penalty);
        out.member("candidates", report.path[index].candidate_count);
        out.member("edges", report.path[index].edge_count);
        out.member("criterion", report.path[index].criterion);
        out.member("chosen", index == report.chosen_step);
      });
    }
  });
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

void write_fit_report(const Fitted& fitted, uint64_t row_count, const TrainingOptions& options, Warnings warnings,
                      Writer& out) {
  const TrainingReport& report = fitted.report;
  out.member("rows", row_count);
  out.member("row_weight", report.row_weight);
  out.member("dropped_factors", report.dropped_factor_count);
  out.member("directed", report.directed != 0);
  write_training_report(report, options, warnings, out);
  if (report.standard_errors != nullptr) {
    out.key("standard_errors").object([&] {
      for (uint32_t weight = 0; weight < fitted.model.weights().size(); ++weight)
        out.member(fitted.model.weight_name(weight), report.standard_errors[weight]);
    });
  }
  if (report.path != nullptr) write_path(report, out);
  if (report.edge_frequencies == nullptr) return;
  out.member("resamples", report.resample_count);
  out.key("edge_frequencies").matrix(fitted.model.graph().variable_count, report.edge_frequencies);
}

std::vector<uint64_t> ranks_of(const Scores& scores, const ScoredRows& rows) {
  std::vector<double> sorted(rows.count);
  for (size_t row = 0; row < rows.count; ++row) sorted[row] = rows.score(scores, row);
  std::ranges::sort(sorted, std::greater());
  std::vector<uint64_t> ranks;
  for (size_t row = 0; row < rows.count; ++row) {
    ranks.push_back(std::ranges::lower_bound(sorted, rows.score(scores, row), std::greater()) - sorted.begin() + 1);
  }
  return ranks;
}

void write_scores(const Scores& scores, const ScoredRows& rows, Warnings warnings, Writer& out) {
  const auto write_each = [&](const char* key, double offset) {
    if (!rows.lists_each) return;
    out.key(key).numbers(rows.count, [&](size_t row) { return rows.score(scores, row) + offset; });
  };
  out.member("rows", rows.count);
  out.member("row_weight", scores.row_weight);
  out.key("warnings").values(warnings);
  out.member(rows.pseudo    ? "mean_pseudo_log_likelihood"
             : rows.measure ? "mean_log_measure"
                            : "mean_log_likelihood",
             scores.mean);
  if (rows.pseudo) return write_each("pseudo_log_likelihoods", 0);
  out.member("backend", scores.backend);
  out.member("quality", quality_name(scores.quality));
  if (rows.measure) {
    write_each("log_measures", 0);
    return out.key("ranks").values(ranks_of(scores, rows));
  }
  out.member("log_z", scores.log_z);
  out.member_if_known("log_z_error", scores.log_z_error);
  write_each("log_measures", scores.log_z);
  write_each("log_probabilities", 0);
}

}  // namespace mrf::reports
