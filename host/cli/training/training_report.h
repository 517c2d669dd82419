// What every command that trains says at the end. A figure that the trainer did not have is left out.
#pragma once

#include "host/cli/output/table.h"
#include "mrf/training.hpp"

namespace mrf::cli {

// A row of two cells for each figure. `options` are those that it was trained with.
void add_training_report(const TrainingReport& report, const TrainingOptions& options, Table& table);

}  // namespace mrf::cli
