// The log measure of each row, summed over its missing cells, and perhaps log Z.
#pragma once

#include <vector>

#include "core/execution/digest.h"
#include "host/learning/merged_rows.h"
#include "host/runtime/session/backend.h"

namespace mrf::runtime {

struct LogMeasures {
  LogMeasures(const Model& model, const MergedRows& rows, const Backend& backend, uint64_t seed, bool wants_z,
              Context context);

  std::vector<double> of_rows;             // Minus infinity for one that is impossible.
  mrf_answer whole = sized<mrf_answer>();  // For its log Z.
  mrf_quality quality = MRF_EXACT;
  core::Digest digest;  // Of the runs it has only that for log Z: the quality speaks for the others.
};

}  // namespace mrf::runtime
