#include "host/cli/training/training_report.h"

#include <cmath>

#include "host/cli/answer/answer.h"
#include "host/cli/output/text.h"

namespace mrf::cli {
namespace {

struct EndingWords {
  const char* key;
  const char* phrase;
};

EndingWords ending_words(mrf_ending ending) {
  switch (ending) {
    case MRF_ENDED_CONVERGED:
      return {"converged", "converged"};
    case MRF_ENDED_EARLY:
      return {"early", "stopped early, at the best held-out score"};
    case MRF_ENDED_AT_LIMIT:
      return {"at_limit", "not converged: at the limit"};
    case MRF_ENDED_INTERRUPTED:
      return {"interrupted", "not converged: interrupted"};
    default:
      return {"stalled", "not converged: stalled"};
  }
}

}  // namespace

void write_training_report(const TrainingReport& report, const TrainingOptions& options, JsonWriter& json) {
  const auto if_known = [&](const char* key, double value) {
    if (!std::isnan(value)) json.member(key, value);
  };
  json.member("trainer", report.trainer);
  json.member("method", report.method);
  if (*report.backend != '\0') json.member("backend", report.backend);
  json.member("weights", report.weight_count);
  json.member("l1", options.l1);
  json.member("l2", *options.l2);
  json.member("iterations", report.iterations);
  json.member("converged", report.converged());
  json.member("ending", ending_words(report.ending).key);
  json.member("objective", report.objective);
  if_known("mean_log_likelihood", report.mean_log_likelihood);
  if (!std::isnan(report.mean_log_likelihood)) json.member("quality", quality_name(report.quality));
  if_known("moment_gap", report.moment_gap);
  if_known(report.held_out_is_pseudo != 0 ? "held_out_mean_pseudo_log_likelihood" : "held_out_mean_log_likelihood",
           report.mean_held_out);
  json.key("warnings").values(warnings_given());
}

void add_training_report(const TrainingReport& report, const TrainingOptions& options, Table& table) {
  const auto if_known = [&](const char* name, double value, int digits, std::string_view remark = "") {
    if (!std::isnan(value)) table.add({name, fmt::format("{:.{}g}{}", value, digits, remark)});
  };
  const bool pseudo = report.held_out_is_pseudo != 0;
  const char* estimated = report.quality == MRF_EXACT ? "" : " (estimated)";
  table.add({"method", fmt::format("{}, by {}{}{}", report.method, report.trainer,
                                   *report.backend != '\0' ? " with " : "", report.backend)});
  table.add(
      {"weights", fmt::format("{}, with l1 {:g} and l2 {:g}", grouped(report.weight_count), options.l1, *options.l2)});
  table.add({"iterations", fmt::format("{}, {}", grouped(report.iterations), ending_words(report.ending).phrase)});
  if_known("objective", report.objective, 10);
  if_known("mean log-likelihood", report.mean_log_likelihood, 7, estimated);
  if_known("largest moment gap", report.moment_gap, 2);
  if_known(pseudo ? "held-out mean pseudo-log-likelihood" : "held-out mean log-likelihood", report.mean_held_out, 7,
           pseudo ? "" : estimated);
}

}  // namespace mrf::cli
