#include "host/python/binding/training.h"

#include "host/python/binding/dict_writer.h"
#include "host/reports/training.h"

namespace mrf::python {
namespace {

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
  nb::object interrupt;
  Fitted fitted = call.run_past_interrupt([&] { return fit(host, model, rows, options); }, interrupt);
  return nb::make_tuple(std::move(fitted.model), describe_report(fitted.report, training), interrupt);
}

nb::dict score_rows(const Host& host, const Model& model, const Rows& rows, bool pseudo, bool allow_impossible,
                    const BackendOptions& backend, uint64_t seed, nb::handle progress) {
  Call call(progress);
  const ScoreOptions options = {pseudo, backend, seed, call.monitor(), allow_impossible};
  const Scores scores = call.run([&] { return score(host, model, rows, options); });
  DictWriter out;
  reports::write_scores(scores, {.count = scores.row_count, .pseudo = pseudo, .lists_each = true},
                        scores.all_warnings(), out);
  return out.dict();
}

nb::dict describe_iteration(const mrf_iteration& iteration) {
  nb::dict parts;
  parts["number"] = iteration.number;
  parts["objective"] = reports::if_known(iteration.objective);
  parts["gradient"] = reports::if_known(iteration.gradient);
  parts["held_out"] = reports::if_known(iteration.held_out);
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

nb::dict describe_report(const TrainingReport& report, const TrainingOptions& options) {
  DictWriter out;
  reports::write_fit_report(report, options, report.all_warnings(), out);
  return out.dict();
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
