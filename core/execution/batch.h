// Answers any number of rows: cuts them into calls, finds each its program, and runs them on all threads.
#pragma once

#include "core/execution/answer_buffer.h"
#include "core/execution/digest.h"
#include "core/execution/row_groups.h"

namespace mrf::core {

struct BatchOptions {
  Scope marginals_of = {};  // The variables whose marginals a row's answer has, in this order. None stands for all.
  Grouping grouping = {};
  double row_time_limit = HUGE_VAL;
  const char* stage = nullptr;  // For progress.
};

// The room that an answer with these options needs.
RowShape row_shape(const Graph& graph, const mrf_batch& batch, Scope marginals_of);

// Overwrites the answer, in which each row is MRF_OK or MRF_IMPOSSIBLE. `asked` is as for group_rows. A row with
// nothing missing needs no program. The result does not depend on the number of threads.
Digest run_batch(ProgramCache& cache, const Signature& asked, const mrf_batch& batch, const BatchOptions& options,
                 mrf_batch_answer& answer, Context context);

}  // namespace mrf::core
