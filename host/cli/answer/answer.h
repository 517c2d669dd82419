// Gets the answer to a query, and prints it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/cli/output/output.h"
#include "mrf/mrf.hpp"

namespace mrf::cli {

// Puts the warnings on standard error, and one more if the run has not converged.
void report_warnings(const Result& result);
void report_warnings(const BatchResult& result);

// Runs a query with progress and Ctrl-C, and reports its warnings.
Result run_watched(const Session& session, Request request);

// How much of a large answer a person is shown.
struct DisplayLimits {
  std::vector<uint32_t> variables;  // Empty: the first few.
  bool all = false;
};

void print_answer(const Request& request, const Result& result, const DisplayLimits& selection, Output& out);

}  // namespace mrf::cli
