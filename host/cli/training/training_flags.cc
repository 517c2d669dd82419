#include "host/cli/training/training_flags.h"

#include "host/cli/output/output.h"
#include "host/files/input.h"
#include "host/files/output.h"

namespace mrf::cli {

Flags TrainingFlags::flags() {
  const Prerequisite checkpoint = {"--checkpoint", [this] { return !training.checkpoint.empty(); }};
  Flags own = {
      flag("--l1", "X", fmt::format("Penalty on the sum of |weight| (default: {:g})", training.l1), training.l1),
      flag("--l2", "X", fmt::format("Penalty on the sum of weight² (default: {:g})", *training.l2), *training.l2),
      flag("--tolerance", "X", "Roughly the relative error to leave in the objective", training.tolerance),
      count_flag("--max-iterations", "Stop after so many", training.max_iterations),
      flag("--held-out", "DATA", "Score these data at each iteration", held_out),
      count_flag("--patience", "Stop after N iterations with no better score, and keep the best", training.patience)
          .needing({"--held-out", [this] { return !held_out.empty(); }}),
      flag("--warm-start", "MODEL", "Begin at this model's weights", warm_start).as(FileUse::kUnguarded),
      flag("--checkpoint", "FILE", "Save the run here now and then, and at its end", training.checkpoint)
          .as(FileUse::kWritten),
      flag("--checkpoint-seconds", "SECONDS", "How often (default: 60)", training.checkpoint_seconds)
          .needing(checkpoint),
      switch_flag("--resume", "Go on from the checkpoint, if it is there", training.resume).needing(checkpoint),
      flag("--plot", "FILE", "Write the training curve, or the path of --select, as .svg or .csv", plot)
          .as(FileUse::kWritten),
      flag("--trainer", "NAME", "One from `mrf plugin list` (default: auto)", training.trainer)};
  return in_group("Training", own) + JobFlags::flags();
}

void TrainingFlags::check(const std::filesystem::path& output) const {
  if (output == "-" || training.checkpoint == "-" || plot == "-") {
    throw UsageError("the results of training need files, and cannot go to standard output");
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
  warn(report.all_warnings());
  if (plot.empty()) return;
  const bool is_svg = files::format_extension(plot) == ".svg";
  files::write_file(plot, report.path != nullptr ? (is_svg ? path_svg : path_csv)(report)
                                                 : (is_svg ? curve_svg : curve_csv)(curve_, report));
}

}  // namespace mrf::cli
