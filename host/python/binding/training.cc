#include "host/python/binding/training.h"

#include "host/formats/alignment.h"
#include "host/python/binding/dict_writer.h"
#include "host/reports/training.h"

namespace mrf::python {
namespace {

void make_training_options(TrainingOptions* options, const std::string& trainer, const BackendOptions& backend,
                           double l1, double l2, double tolerance, uint64_t max_iterations, uint64_t patience,
                           uint64_t seed, const std::filesystem::path& checkpoint, double checkpoint_seconds,
                           bool resume, double pseudo_count) {
  new (options) TrainingOptions{
      trainer, backend, l1, l2, tolerance, max_iterations, patience, seed, checkpoint, checkpoint_seconds, resume};
  options->pseudo_count = pseudo_count;
}

void make_rows(Rows* rows, const Array<const int32_t>& states, const Array<const double>& weights) {
  new (rows) Rows{vector_of(states), vector_of(weights)};
}

using Selection = std::tuple<std::string, double, uint32_t, uint32_t>;

void make_fit_options(FitOptions* options, const std::string& structure, const std::string& method,
                      const std::optional<Rows>& held_out, const std::optional<Model>& warm_start,
                      const std::optional<Selection>& selection, bool standard_errors, bool undirected,
                      double reweight) {
  new (options) FitOptions{.structure = structure,
                           .method = method,
                           .held_out = held_out,
                           .warm_start = warm_start,
                           .standard_errors = standard_errors,
                           .undirected = undirected,
                           .reweight = reweight};
  if (selection)
    options->selection = std::apply([](const auto&... parts) { return SelectionOptions{parts...}; }, *selection);
}

nb::tuple fit_rows(const Host& host, const Model& model, const Rows& rows, FitOptions options,
                   const TrainingOptions& training, nb::handle progress, nb::handle on_iteration) {
  Call call(progress);
  return run_fit(call, host, model, rows, c_rows(rows, model).count, std::move(options), training, on_iteration);
}

nb::dict score_rows(const Host& host, const Model& model, const Rows& rows, bool pseudo, bool measure,
                    bool allow_impossible, double reweight, const BackendOptions& backend, uint64_t seed,
                    nb::handle progress) {
  Call call(progress);
  const ScoreOptions options = {pseudo, backend, seed, call.monitor(), allow_impossible, reweight, measure};
  const Scores scores = call.run([&] { return score(host, model, rows, options); });
  DictWriter out;
  reports::write_scores(scores, {.count = scores.row_count, .pseudo = pseudo, .lists_each = true, .measure = measure},
                        scores.all_warnings(), out);
  return out.dict();
}

// The variables, the distinct rows, where each sequence is among those, the sequences' names, and warnings.
nb::tuple read_sequences(const std::filesystem::path& path, const std::optional<Model>& model) {
  std::optional<nb::gil_scoped_release> released(std::in_place);
  DataTable table = formats::read_alignment(path, {.model = model, .keeps_order = true});
  released.reset();
  return nb::make_tuple(std::move(table.model), to_numpy(table.rows.states), to_numpy(table.merged_into),
                        table.row_names, table.warnings);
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

nb::tuple run_fit(Call& call, const Host& host, const Model& model, const Rows& rows, uint64_t row_count,
                  FitOptions options, const TrainingOptions& training, nb::handle on_iteration) {
  options.training = watched_by(call, training, on_iteration);
  nb::object interrupt;
  Fitted fitted = call.run_past_interrupt([&] { return fit(host, model, rows, options); }, interrupt);
  DictWriter out;
  reports::write_fit_report(fitted, row_count, training, fitted.report.all_warnings(), out);
  return nb::make_tuple(std::move(fitted.model), out.dict(), interrupt);
}

nb::dict describe_report(const TrainingReport& report, const TrainingOptions& options) {
  DictWriter out;
  reports::write_training_report(report, options, report.all_warnings(), out);
  return out.dict();
}

void bind_training(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<TrainingOptions>(module, "TrainingOptions").def("__init__", make_training_options);
  nb::class_<Rows>(module, "Rows").def("__init__", make_rows);
  nb::class_<FitOptions>(module, "FitOptions")
      .def("__init__", make_fit_options, "structure"_a, "method"_a, "held_out"_a.none(), "warm_start"_a.none(),
           "selection"_a.none(), "standard_errors"_a, "undirected"_a, "reweight"_a);
  module.def("fit", fit_rows, "host"_a, "model"_a, "rows"_a, "options"_a, "training"_a, "progress"_a.none(),
             "on_iteration"_a.none());
  module.def("score", score_rows, "host"_a, "model"_a, "rows"_a, "pseudo"_a, "measure"_a, "allow_impossible"_a,
             "reweight"_a, "backend"_a, "seed"_a, "progress"_a.none());
  module.def("read_alignment", read_sequences, "path"_a, "model"_a.none());
}

}  // namespace mrf::python
