// The host's side of a run of training: it passes iterations on, shows progress, and writes the checkpoints.
#pragma once

#include <chrono>
#include <cmath>

#include "host/learning/checkpoint_file.h"
#include "host/runtime/call.h"
#include "mrf/training.h"

namespace mrf::runtime {

class TrainingListener : private mrf_listener {
 public:
  // `file` may be null.
  TrainingListener(Context context, const mrf_training_options& options, const CheckpointFile* file, double row_scale);
  TrainingListener(const TrainingListener&) = delete;

  const mrf_listener* get() const { return this; }

 private:
  using Clock = std::chrono::steady_clock;

  void show_progress(const mrf_iteration& iteration);

  Context context_;
  const mrf_training_options& options_;
  const CheckpointFile* file_;
  double row_scale_;
  Clock::time_point last_saved_ = Clock::now();
  double last_objective_ = NAN;
  double fraction_ = 0;
};

}  // namespace mrf::runtime
