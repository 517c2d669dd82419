#include "host/cli/training/training_report.h"

#include <cmath>

#include "host/cli/output/text.h"

namespace mrf::cli {
namespace {

const char* ending_phrase(mrf_ending ending) {
  switch (ending) {
    case MRF_ENDED_CONVERGED:
      return "converged";
    case MRF_ENDED_EARLY:
      return "stopped early, at the best held-out score";
    case MRF_ENDED_AT_LIMIT:
      return "not converged: at the limit";
    case MRF_ENDED_INTERRUPTED:
      return "not converged: interrupted";
    default:
      return "not converged: stalled";
  }
}

}  // namespace

void add_training_report(const TrainingReport& report, const TrainingOptions& options, Table& table) {
  const auto if_known = [&](const char* name, double value, int digits, std::string_view remark = "") {
    if (!std::isnan(value)) table.add({name, fmt::format("{:.{}g}{}", value, digits, remark)});
  };
  const bool pseudo = report.held_out_is_pseudo != 0;
  const char* estimated = report.quality == MRF_EXACT ? "" : " (estimated)";
  table.add({"method", fmt::format("{}, by {}{}{}", report.method, report.trainer,
                                   *report.backend != '\0' ? " with " : "", report.backend)});
  table.add({"weights", report.directed != 0 ? fmt::format("{} conditional probabilities, with a pseudo-count of {:g}",
                                                           grouped(report.weight_count), options.pseudo_count)
                                             : fmt::format("{}, with l1 {:g} and l2 {:g}", grouped(report.weight_count),
                                                           options.l1, *options.l2)});
  table.add({"iterations", fmt::format("{}, {}", grouped(report.iterations), ending_phrase(report.ending))});
  if_known("objective", report.objective, 10);
  if_known("mean log-likelihood", report.mean_log_likelihood, 7, estimated);
  if_known("largest moment gap", report.moment_gap, 2);
  if_known(pseudo ? "held-out mean pseudo-log-likelihood" : "held-out mean log-likelihood", report.mean_held_out, 7,
           pseudo ? "" : estimated);
}

}  // namespace mrf::cli
