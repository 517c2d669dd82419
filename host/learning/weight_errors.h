// The standard errors of a fitted model's named weights.
#pragma once

#include "host/learning/merged_rows.h"
#include "host/learning/train.h"

namespace mrf::runtime {

// It may put the model in contrast form. Where there can be no errors it only warns, so that the fit is not lost.
// `objective` may be null.
void add_standard_errors(const TrainingRun& run, Model& fitted, const MergedRows& rows, const Objective* objective,
                         OwnedReport& report);

}  // namespace mrf::runtime
