// Running a trainer. training.h has the details of each field.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mrf/host.hpp"
#include "mrf/training.h"

namespace mrf {

inline constexpr double kDefaultL2 = 0.01;  // Just enough to keep the weight of what was never seen in bounds.
inline constexpr double kDefaultCrfL2 = 1;

struct TrainingOptions {
  std::string trainer = "auto";
  BackendOptions backend = {};
  double l1 = 0;
  std::optional<double> l2 = {};  // None is one of the two defaults above.
  double tolerance = 0;
  uint64_t max_iterations = 0;
  uint64_t patience = 0;
  uint64_t seed = 0;
  std::filesystem::path checkpoint = {};
  double checkpoint_seconds = 0;
  bool resume = false;
  Monitor monitor = {};
  std::function<void(const mrf_iteration&)> on_iteration = nullptr;  // An exception from it is dropped.
  double pseudo_count = 0;
};

inline namespace detail {

// TrainingOptions as the C API takes them. It points into them.
class CTrainingOptions {
 public:
  explicit CTrainingOptions(const TrainingOptions& options, double default_l2 = kDefaultL2)
      : backend_(options.backend), monitor_(c_monitor(options.monitor)) {
    options_.trainer = options.trainer.c_str();
    options_.backend = backend_.get();
    options_.l1 = options.l1;
    options_.l2 = options.l2.value_or(default_l2);
    options_.tolerance = options.tolerance;
    options_.max_iterations = options.max_iterations;
    options_.patience = options.patience;
    options_.seed = options.seed;
    options_.checkpoint = options.checkpoint.empty() ? nullptr : options.checkpoint.c_str();
    options_.checkpoint_seconds = options.checkpoint_seconds;
    options_.resume = options.resume ? 1 : 0;
    options_.monitor = &monitor_;
    options_.pseudo_count = options.pseudo_count;
    if (!options.on_iteration) return;
    options_.iteration_data = const_cast<TrainingOptions*>(&options);
    options_.on_iteration = [](void* self, const mrf_iteration* iteration) {
      guard([&] { static_cast<TrainingOptions*>(self)->on_iteration(read_sized(iteration)); });
    };
  }

  const mrf_training_options* get() const { return &options_; }

 private:
  CBackendOptions backend_;
  mrf_monitor monitor_;
  mrf_training_options options_ = sized<mrf_training_options>();
};

}  // namespace detail

// A value, whose texts live as long as any copy of it.
class TrainingReport : public mrf_training_report {
 public:
  // Takes ownership.
  explicit TrainingReport(mrf_training_report* report)
      : mrf_training_report(read_sized(report)), owned_(report, mrf_training_report_free) {}

  bool converged() const { return ending == MRF_ENDED_CONVERGED; }
  std::vector<std::string> all_warnings() const { return {warnings, warnings + warning_count}; }

 private:
  std::shared_ptr<mrf_training_report> owned_;
};

struct Trained {
  std::vector<double> weights;
  TrainingReport report;
};

inline Trained train(const Host& host, const mrf_training_data& data, const TrainingOptions& options = {}) {
  std::vector<double> weights(data.features != nullptr ? data.features->weight_count : 0);
  TrainingReport report(
      made<mrf_training_report*>(mrf_train, host.get(), &data, CTrainingOptions(options).get(), weights.data()));
  return {std::move(weights), std::move(report)};
}

}  // namespace mrf
