// The log measure of each row, summed over its missing cells, and log Z.
#pragma once

#include <vector>

#include "host/learning/merged_rows.h"
#include "host/learning/trainer_backend.h"

namespace mrf::runtime {

struct LogMeasures {
  LogMeasures(const Model& model, const MergedRows& rows, const TrainerBackend& backend, const Budget& budget,
              uint64_t seed, Context context);

  std::vector<double> of_rows;  // Minus infinity for one that is impossible.
  mrf_answer whole = {};        // For its log Z.
  mrf_quality quality = MRF_EXACT;
};

}  // namespace mrf::runtime
