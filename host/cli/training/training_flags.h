// The flags of every command that trains. Such a command goes:
//
//   training_.check(output);
//   ...read the data...
//   Progress progress;
//   ...train with training_.options(progress), and save the model...
//   training_.finish(report);
//   ...print the report with training_report.h...
#pragma once

#include "host/cli/flags/shared_flags.h"
#include "host/cli/interrupts.h"
#include "host/cli/training/training_curve.h"
#include "mrf/training.hpp"

namespace mrf::cli {

struct TrainingFlags : JobFlags {
  TrainingOptions training = {.l2 = kDefaultL2};  // A command may change the defaults before it calls `flags`.
  std::filesystem::path held_out;
  std::filesystem::path warm_start;
  std::filesystem::path plot;

  // Those of JobFlags among them.
  Flags flags();

  // Throws for a file that could not be written.
  void check(const std::filesystem::path& output) const;

  // They point to this and to `progress`.
  TrainingOptions options(Progress& progress);

  // Writes the plot, and puts the report's warnings on standard error.
  void finish(const TrainingReport& report) const;

 private:
  std::vector<CurvePoint> curve_;
};

}  // namespace mrf::cli
