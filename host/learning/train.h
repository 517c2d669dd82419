// Chooses a trainer, hands it the backend, and runs it.
#pragma once

#include <memory>

#include "host/learning/owned_report.h"
#include "host/runtime/session/backend.h"
#include "mrf/plugin/training.hpp"
#include "mrf/training.h"

namespace mrf::runtime {

struct Objective;
class TrainerBackend;

// Make it before the examples: it checks the options, and its clock starts.
class TrainingRun {
 public:
  // `options` may be null.
  TrainingRun(const Host& host, const mrf_training_options* options);

  const mrf_training_options& options() const { return options_; }
  const Backend& backend() const { return backend_; }
  const Budget& budget() const { return backend_.budget(); }
  const Call& call() const { return call_; }

  // Checked.
  plugin::Job job_for(const mrf_training_data& data, const TrainerBackend& backend) const;

  // Leaves `weights` as they were if it throws. `children` is as in mrf_job. An objective takes the place of the
  // trainer and of the data's rows.
  std::unique_ptr<OwnedReport> train(const mrf_training_data& data, double* weights, const int32_t* children = nullptr,
                                     const Objective* objective = nullptr) const;

 private:
  // Settings may be meant for a trainer or for a backend, so both are configured together.
  struct PluginsInUse {
    PluginsInUse(const Host& host, const char* trainer, const mrf_backend_options& backend);

    Candidates trainers;
    Candidates backends;
  };

  mrf_training_options options_;
  mrf_backend_options backend_options_;
  PluginsInUse plugins_;
  Backend backend_;
  Call call_;
};

}  // namespace mrf::runtime
