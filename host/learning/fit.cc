// The C API for fitting a model to rows.
#include "mrf/fit.h"

#include "core/log_space.h"
#include "core/training/structure.h"
#include "core/units.h"
#include "host/learning/linear_form.h"
#include "host/learning/log_measures.h"
#include "host/learning/train.h"
#include "host/runtime/arguments.h"
#include "mrf/library.hpp"

namespace mrf::runtime {
namespace {

// Copies of the tables and their counts, the map to them, and an optimiser's vectors.
constexpr double kFittingBytesPerEntry = 256;

Model structured(Context context, const Model& variables, std::string_view structure, const mrf_rows* given) {
  const Graph graph = variables.graph();
  std::optional<MergedRows> rows;
  if (structure == "tree") rows.emplace(variables, given, false);
  const std::vector<core::Edge> edges = core::structure_edges(
      context, structure, {graph.cardinalities, graph.variable_count},
      rows ? rows->states() : std::span<const int32_t>(), rows ? rows->weights() : std::span<const double>());
  double entries = 0;
  for (const auto& [first, second] : edges)
    entries += static_cast<double>(graph.cardinalities[first]) * graph.cardinalities[second];
  if (entries > double{MRF_MAX_STRUCTURE_ENTRIES}) {
    fail(MRF_TOO_LARGE,
         "the structure \"{}\" would have {:.0f} weights, and the limit is {}; use fewer variables, states or edges",
         structure, entries, int{MRF_MAX_STRUCTURE_ENTRIES});
  }
  Model model = variables.with_tables(std::vector<bool>(graph.table_count, false));
  model.forget_weights();
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) model.add_uniform_factor({&variable, 1});
  for (const auto& [first, second] : edges) model.add_uniform_factor(std::array{first, second});
  return model;
}

void check_room_to_fit(const Model& model, const Budget& budget) {
  const auto limit = static_cast<double>(budget.memory_limit);
  const double entries = core::UnweightedGraph::entry_total_for(model.graph());
  const double bytes = kFittingBytesPerEntry * entries;
  if (bytes <= limit) return;
  fail(MRF_TOO_LARGE,
       "fitting {:.0f} table entries needs about {} of memory and the limit is {}; raise it, or use fewer edges",
       entries, core::say_bytes_needed(bytes), core::say_bytes(limit));
}

Model without_idle_edges(const Model& model) {
  const Graph graph = model.graph();
  std::vector<bool> kept(graph.table_count);
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    const double* log_tables = model.log_tables().data();
    kept[table] = model.table_scope(table).size() < 2 || model.parameters().frozen.contains(table) ||
                  std::any_of(log_tables + graph.table_starts[table], log_tables + graph.table_starts[table + 1],
                              [](double log_value) { return log_value != 0; });
  }
  return model.with_tables(kept);
}

// A row can be impossible through its missing cells, which only inference shows.
void refuse_impossible_row(const TrainingRun& run, const Model& model, const MergedRows& rows) {
  const LogMeasures measures(model, rows, run.backend(), 0, run.call().context());
  for (size_t index = 0; index < rows.count(); ++index) {
    if (measures.of_rows[index] == core::kLogZero) rows.refuse_as_impossible(index);
  }
}

std::pair<Model, std::unique_ptr<OwnedReport>> fit_model(const TrainingRun& run, const Model& model,
                                                         const mrf_rows* given, const mrf_fit_options& options) {
  check_room_to_fit(model, run.budget());
  const LinearForm form(model);
  std::vector<MergedRows> tables;
  tables.emplace_back(model, given, false);
  if (options.held_out != nullptr) tables.emplace_back(model, options.held_out, false);
  for (const MergedRows& rows : tables) rows.refuse_forbidden();
  const mrf_example examples[] = {form.example(tables.front()), form.example(tables.back())};
  const mrf_example* const pointers[] = {&examples[0], &examples[1]};
  const auto start = options.warm_start != nullptr ? form.weights_like(**options.warm_start) : std::vector<double>();
  const mrf_training_data data = {.size = sizeof(mrf_training_data),
                                  .features = form.features(),
                                  .example_count = 1,
                                  .examples = &pointers[0],
                                  .held_out_count = tables.size() - 1,
                                  .held_out = &pointers[1],
                                  .start = start.empty() ? nullptr : start.data()};

  std::vector<double> weights(form.features()->weight_count);
  std::unique_ptr<OwnedReport> report;
  try {
    report = run.train(data, weights.data());
  } catch (const Error& error) {
    if (error.status() != MRF_IMPOSSIBLE) throw;
    for (const MergedRows& rows : tables) refuse_impossible_row(run, model, rows);
    throw;
  }
  Model fitted = form.model_at(weights);
  if (run.options().l1 > 0) fitted = without_idle_edges(fitted);
  report->dropped_factor_count = model.graph().factor_count - fitted.graph().factor_count;
  return {std::move(fitted), std::move(report)};
}

}  // namespace

MRF_API mrf_status mrf_fit(const mrf_host* host, const mrf_model* model, const mrf_rows* rows,
                           const mrf_fit_options* options, mrf_model** fitted, mrf_training_report** report) {
  return guard([&] {
    mrf_model*& made = required(fitted, "fitted");
    const Model& given = *required(model, "model");
    const mrf_fit_options choices = c_options(options, "mrf_fit_options");
    const TrainingRun run(*required(host, "host").value, choices.training);
    auto [result, summary] = run.call().run([&] {
      if (choices.structure == nullptr) return fit_model(run, given, rows, choices);
      return fit_model(run, structured(run.call().context(), given, choices.structure, rows), rows, choices);
    });
    made = new mrf_model(std::move(result));
    if (report != nullptr) *report = summary.release();
  });
}

}  // namespace mrf::runtime
