#include "host/learning/training_listener.h"

#include <fmt/format.h>

#include <algorithm>

namespace mrf::runtime {

TrainingListener::TrainingListener(Context context, const mrf_training_options& options, const CheckpointFile* file,
                                   double row_scale)
    : mrf_listener(sized<mrf_listener>()), context_(context), options_(options), file_(file), row_scale_(row_scale) {
  host = this;
  report = [](const mrf_listener* listener, const mrf_iteration* iteration) -> int32_t {
    auto& self = *static_cast<TrainingListener*>(listener->host);
    mrf_iteration ours = read_sized(iteration);
    ours.objective /= self.row_scale_;
    if (self.options_.on_iteration != nullptr) self.options_.on_iteration(self.options_.iteration_data, &ours);
    to_status([&] { self.show_progress(ours); }, [](const char*) {});
    const double period = self.options_.checkpoint_seconds > 0 ? self.options_.checkpoint_seconds : 60;
    return self.file_ != nullptr && std::chrono::duration<double>(Clock::now() - self.last_saved_).count() >= period;
  };
  // A checkpoint that cannot be written is no reason to lose the run as well.
  checkpoint = [](const mrf_listener* listener, const uint8_t* bytes, uint64_t length) {
    auto& self = *static_cast<TrainingListener*>(listener->host);
    const auto write = [&] {
      if (self.file_ != nullptr) self.file_->write({bytes, length});
    };
    return self.context_.guard([&] {
      std::string reason;
      if (to_status(write, [&](const char* message) { reason = message; }) != MRF_OK) {
        self.context_.warn(fmt::format("A checkpoint was not saved: {}.", reason));
      }
      self.last_saved_ = Clock::now();
    });
  };
}

// The falls of the objective shrink about geometrically, so the digits that have settled tell how far it has come.
void TrainingListener::show_progress(const mrf_iteration& iteration) {
  const auto number = static_cast<double>(iteration.number);
  const double fall = std::abs(last_objective_ / iteration.objective - 1);
  const double goal = (options_.tolerance > 0 ? std::min(options_.tolerance, 0.1) : 1e-7) / 10;
  const double settled =
      std::isnan(fall) ? number / (number + 500) : std::pow(std::log(std::min(fall, 1.0)) / std::log(goal), 2);
  const double counted = options_.max_iterations > 0 ? number / static_cast<double>(options_.max_iterations) : 0;
  fraction_ = std::min(std::max({fraction_, settled, counted}), 0.99);
  last_objective_ = iteration.objective;
  const std::string figure = std::isnan(iteration.objective) ? fmt::format("gradient {:.2g}", iteration.gradient)
                                                             : fmt::format("objective {:.8g}", iteration.objective);
  context_.progress(fmt::format("iteration {}, {}", iteration.number, figure).c_str(), fraction_);
}

}  // namespace mrf::runtime
