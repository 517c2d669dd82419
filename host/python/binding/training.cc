#include "host/python/binding/training.h"

#include "mrf/fit.hpp"

namespace mrf::python {
namespace {

const char* ending_name(mrf_ending ending) {
  switch (ending) {
    case MRF_ENDED_CONVERGED:
      return "converged";
    case MRF_ENDED_EARLY:
      return "early";
    case MRF_ENDED_AT_LIMIT:
      return "at_limit";
    case MRF_ENDED_INTERRUPTED:
      return "interrupted";
    default:
      return "stalled";
  }
}

void make_training_options(TrainingOptions* options, const std::string& trainer, const BackendOptions& backend,
                           double l1, double l2, double tolerance, uint64_t max_iterations, uint64_t patience,
                           uint64_t seed, const std::filesystem::path& checkpoint, double checkpoint_seconds,
                           bool resume) {
  new (options) TrainingOptions{
      trainer, backend, l1, l2, tolerance, max_iterations, patience, seed, checkpoint, checkpoint_seconds, resume};
}

void make_rows(Rows* rows, const Array<const int32_t>& states, const Array<const double>& weights) {
  new (rows) Rows{vector_of(states), vector_of(weights)};
}

nb::tuple fit_rows(const Host& host, const Model& model, const Rows& rows, const std::string& structure,
                   const std::string& method, const std::optional<Rows>& held_out,
                   const std::optional<Model>& warm_start, const TrainingOptions& training, nb::handle progress,
                   nb::handle on_iteration) {
  Call call(progress);
  const FitOptions options = {.structure = structure,
                              .training = watched_by(call, training, on_iteration),
                              .method = method,
                              .held_out = held_out,
                              .warm_start = warm_start};
  Fitted fitted = call.run([&] { return fit(host, model, rows, options); });
  return nb::make_tuple(std::move(fitted.model), describe_report(fitted.report));
}

nb::dict score_rows(const Host& host, const Model& model, const Rows& rows, bool pseudo, bool allow_impossible,
                    const BackendOptions& backend, uint64_t seed, nb::handle progress) {
  Call call(progress);
  const ScoreOptions options = {pseudo, backend, seed, call.monitor(), allow_impossible};
  const Scores scores = call.run([&] { return score(host, model, rows, options); });
  nb::dict parts;
  parts["rows"] = scores.row_count;
  parts["row_weight"] = scores.row_weight;
  parts["warnings"] = scores.all_warnings();
  parts[pseudo ? "mean_pseudo_log_likelihood" : "mean_log_likelihood"] = scores.mean;
  parts[pseudo ? "pseudo_log_likelihoods" : "log_probabilities"] = to_numpy(scores.by_row());
  if (pseudo) return parts;
  parts["backend"] = scores.backend;
  parts["quality"] = quality_name(scores.quality);
  parts["log_z"] = scores.log_z;
  parts["log_z_error"] = if_known(scores.log_z_error);
  return parts;
}

nb::dict describe_iteration(const mrf_iteration& iteration) {
  nb::dict parts;
  parts["number"] = iteration.number;
  parts["objective"] = if_known(iteration.objective);
  parts["gradient"] = if_known(iteration.gradient);
  parts["held_out"] = if_known(iteration.held_out);
  return parts;
}

}  // namespace

TrainingOptions watched_by(Call& call, TrainingOptions options, nb::handle on_iteration) {
  options.monitor = call.monitor();
  if (!on_iteration.is_none()) {
    options.on_iteration = [&call, on_iteration](const mrf_iteration& now) {
      call.call_back([&] { on_iteration(describe_iteration(now)); });
    };
  }
  return options;
}

nb::dict describe_report(const TrainingReport& report) {
  const bool pseudo = report.held_out_is_pseudo != 0;
  nb::dict parts;
  parts["trainer"] = report.trainer;
  parts["method"] = report.method;
  parts["backend"] = *report.backend != '\0' ? to_text(report.backend) : nb::none();
  parts["ending"] = ending_name(report.ending);
  parts["weights"] = report.weight_count;
  parts["iterations"] = report.iterations;
  parts["objective"] = if_known(report.objective);
  parts["mean_log_likelihood"] = if_known(report.mean_log_likelihood);
  parts["quality"] = std::isnan(report.mean_log_likelihood) ? nb::none() : to_text(quality_name(report.quality));
  parts["moment_gap"] = if_known(report.moment_gap);
  parts["held_out_mean_log_likelihood"] = if_known(pseudo ? NAN : report.mean_held_out);
  parts["held_out_mean_pseudo_log_likelihood"] = if_known(pseudo ? report.mean_held_out : NAN);
  parts["dropped_factors"] = report.dropped_factor_count;
  parts["warnings"] = report.all_warnings();
  return parts;
}

void bind_training(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<TrainingOptions>(module, "TrainingOptions").def("__init__", make_training_options);
  nb::class_<Rows>(module, "Rows").def("__init__", make_rows);
  module.def("fit", fit_rows, "host"_a, "model"_a, "rows"_a, "structure"_a, "method"_a, "held_out"_a.none(),
             "warm_start"_a.none(), "training"_a, "progress"_a.none(), "on_iteration"_a.none());
  module.def("score", score_rows, "host"_a, "model"_a, "rows"_a, "pseudo"_a, "allow_impossible"_a, "backend"_a,
             "seed"_a, "progress"_a.none());
}

}  // namespace mrf::python
