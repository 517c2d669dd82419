// The runs of a backend that one evaluation of the likelihood takes, and the programs for them.
#pragma once

#include <deque>
#include <vector>

#include "core/training/backend_program.h"
#include "core/training/feature_map.h"

namespace mrf::core {

// It adds weight * log Z(evidence) to the loss.
struct Run {
  size_t example;           // Its position.
  const int32_t* evidence;  // A row with something missing, or null for the example's own Z.
  double weight;
  uint32_t program;
};

struct RunPlan {
  // `outputs` is what each run will ask for, in each of about `evaluations`. Nothing is compiled yet.
  RunPlan(Context context, const plugin::Job& job, Examples examples, mrf_outputs outputs, double evaluations);

  // The least exact of the programs.
  mrf_kind kind() const;

  std::deque<BackendProgram> programs;
  std::vector<Run> runs;  // Those of one program are together.
};

// A few passes over every factor's entries, which no approximate backend undercuts by much. A budget of less for each
// run would only trade an exact answer for a worse one that comes no sooner.
double least_seconds_per_run(const Graph& graph);

}  // namespace mrf::core
