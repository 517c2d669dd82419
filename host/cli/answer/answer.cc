#include "host/cli/answer/answer.h"

#include "host/cli/interrupts.h"

namespace mrf::cli {

namespace {

void warn_of(const AnyResult& result, mrf_quality quality) {
  warn(result.warnings());
  if (quality == MRF_UNCONVERGED) {
    warn(fmt::format("The run of {} is unconverged, so its result may be far off.", result.backend()));
  }
}

}  // namespace

void report_warnings(const Result& result) { warn_of(result, result.quality()); }

// Its rows have no place for their quality.
void report_warnings(const BatchResult& result) {
  if (result.quality() == MRF_CONVERGED && result.warnings().empty()) {
    warn(fmt::format("The answers are approximate, from {}.", result.backend()));
  }
  warn_of(result, result.quality());
}

Result run_watched(const Session& session, Request request) {
  Progress progress;
  request.monitor = progress.monitor();
  Result result = session.run(request);
  report_warnings(result);
  return result;
}

}  // namespace mrf::cli
