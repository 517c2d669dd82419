#include "host/cli/training/training_flags.h"

#include "host/cli/output/output.h"
#include "host/files/input.h"
#include "host/files/output.h"

namespace mrf::cli {

Flags TrainingFlags::flags() {
  const auto limit_iterations = [this](const std::string& text) {
    training.max_iterations = parse_count(text, 1, UINT64_MAX);
  };
  Flags own = {
      flag("--l1", "X", fmt::format("Penalty on the sum of |weight| (default: {:g})", training.l1), training.l1),
      flag("--l2", "X", fmt::format("Penalty on the sum of weight² (default: {:g})", *training.l2), *training.l2),
      flag("--tolerance", "X", "Stop once the objective falls by less than this share", training.tolerance),
      {"--max-iterations", "N", "Stop after so many", limit_iterations},
      flag("--held-out", "DATA", "Score these data at each iteration", held_out),
      flag("--patience", "N", "Stop when that score has not improved for N iterations, and keep the best",
           training.patience),
      flag("--warm-start", "MODEL", "Begin at this model's weights", warm_start),
      flag("--checkpoint", "FILE", "Save the run here now and then, and at its end", training.checkpoint),
      flag("--checkpoint-every", "SECONDS", "How often (default: 60)", training.checkpoint_seconds),
      switch_flag("--resume", "Go on from the checkpoint, if it is there", training.resume),
      flag("--plot", "FILE", "Write the training curve, as .svg or .csv", plot),
      flag("--trainer", "NAME", "One from `mrf plugin list` (default: auto)", training.trainer)};
  for (Flag& each : own) each.group = "Training";
  return own + JobFlags::flags();
}

void TrainingFlags::check() const {
  if (training.patience > 0 && held_out.empty()) throw UsageError("--patience needs --held-out DATA");
  if ((training.resume || training.checkpoint_seconds > 0) && training.checkpoint.empty()) {
    throw UsageError("--resume and --checkpoint-every need --checkpoint FILE");
  }
  if (!training.checkpoint.empty()) files::check_writable(training.checkpoint);
  if (plot.empty()) return;
  const std::string extension = files::format_extension(plot);
  if (extension != ".svg" && extension != ".csv") throw UsageError("--plot needs a name that ends in .svg or .csv");
  files::check_writable(plot);
}

TrainingOptions TrainingFlags::options(Progress& progress) {
  TrainingOptions all = training;
  all.backend = backend_options();
  all.seed = seed;
  all.monitor = progress.monitor();
  all.on_iteration = [this](const mrf_iteration& iteration) {
    if (!plot.empty()) curve_.push_back({iteration, seconds_since_start()});
    if (!verbose) return;
    tell(fmt::format("iteration {} at {:.3f} s: objective {:.12g}, gradient {:.3g}", iteration.number,
                     seconds_since_start(), iteration.objective, iteration.gradient));
  };
  return all;
}

void TrainingFlags::finish(const TrainingReport& report) const {
  for (const std::string& sentence : report.all_warnings()) warn(sentence);
  if (plot.empty()) return;
  files::write_file(plot, (files::format_extension(plot) == ".svg" ? curve_svg : curve_csv)(curve_, report));
}

}  // namespace mrf::cli
