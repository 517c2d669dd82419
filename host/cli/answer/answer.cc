#include "host/cli/answer/answer.h"

#include "host/cli/interrupts.h"

namespace mrf::cli {

void report_warnings(const Result& result) {
  warn(result.warnings());
  if (result.quality() == MRF_UNCONVERGED) {
    warn(fmt::format("The run of {} is unconverged, so its result may be far off.", result.backend()));
  }
}

Result run_watched(const Session& session, Request request) {
  Progress progress;
  request.monitor = progress.monitor();
  Result result = session.run(request);
  report_warnings(result);
  return result;
}

}  // namespace mrf::cli
