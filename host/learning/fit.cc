// The C API for fitting a model to rows.
#include "mrf/fit.h"

#include "core/log_space.h"
#include "core/training/named_structures.h"
#include "core/units.h"
#include "host/learning/external_objective.h"
#include "host/learning/graph_choice.h"
#include "host/learning/linear_form.h"
#include "host/learning/log_measures.h"
#include "host/learning/structures.h"
#include "host/learning/train.h"
#include "host/learning/weight_errors.h"
#include "host/runtime/arguments.h"
#include "mrf/library.hpp"

namespace mrf::runtime {
namespace {

// Copies of the tables and their counts, the map to them, and an optimiser's vectors.
constexpr double kFittingBytesPerEntry = 256;
constexpr double kSlightL2 = 0.01;  // The default, which nobody asked for.

Model structured(Context context, const Model& variables, std::string_view structure, const MergedRows& rows) {
  const Graph graph = variables.graph();
  const std::vector<core::Edge> edges = core::structure_edges(
      context, structure, {graph.cardinalities, graph.variable_count}, rows.states(), rows.weights());
  return with_edges(variables, edges, fmt::format("the structure \"{}\"", structure));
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
  const LogMeasures measures(model, rows, run.backend(), 0, false, run.call().context());
  for (size_t index = 0; index < rows.count(); ++index) {
    if (measures.of_rows[index] == core::kLogZero) rows.refuse_as_impossible(model, index);
  }
}

// A shared table must have its child in one place.
bool can_stay_conditional(const Model& model) {
  const Graph graph = model.graph();
  bool can = model.is_bayesian() && model.parameters().weights.empty();
  std::map<uint32_t, ptrdiff_t> places;
  for (uint32_t factor = 0; can && factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    const ptrdiff_t place = std::ranges::find(scope, static_cast<uint32_t>(model.child(factor))) - scope.begin();
    can = places.try_emplace(graph.factor_tables[factor], place).first->second == place;
  }
  return can;
}

void warn_of_directions(const Model& model, const mrf_training_options& training, const mrf_fit_options& options,
                        OwnedReport& report) {
  const bool is_directed = report.directed != 0;
  if (is_directed && (training.l1 > 0 || training.l2 > kSlightL2)) {
    report.warn("Conditional tables take no l1 or l2. Give a pseudo-count, or ask for the undirected fit.");
  }
  if (!is_directed && training.pseudo_count > 0)
    report.warn("The pseudo-count is only for conditional tables, so it was not used.");
  if (is_directed || options.undirected != 0 || model.children().empty()) return;
  report.warn(can_stay_conditional(model)
                  ? fmt::format("The method {} makes an undirected fit, so the tables are no longer conditional.",
                                report.method)
                  : "The fit is undirected, so the tables are no longer conditional. They stay so only if each "
                    "variable has one, and the model has no other factor and no weights.");
}

// As when a picture's labels are fitted without freezing the tables of its pixels.
void warn_of_few_rows(const Model& model, const MergedRows& rows, OwnedReport& report) {
  const size_t variables = model.graph().variable_count;
  if (variables < 100 || rows.count() >= 10 || report.weight_count <= variables * rows.count()) return;
  report.warn(fmt::format(
      "{} weights were fitted to only {} cells, so the model has learnt its rows by heart. Freeze or tie some tables.",
      report.weight_count, variables * rows.count()));
}

// The rows to fit, and then any that are held out.
std::vector<MergedRows> tables_of(Context context, const Model& model, const mrf_rows* given,
                                  const mrf_fit_options& options) {
  std::vector<MergedRows> tables;
  if (options.objective != nullptr) {
    if (options.structure != nullptr || options.selection != nullptr || options.reweight != 0) {
      fail(MRF_UNSUPPORTED,
           "a named structure, a selection and reweighting need the rows themselves, and not an objective");
    }
    const Objective objective(options.objective);
    tables.push_back(blank_row(model, objective.row_weight));
    if (objective.held_out_row_weight != 0) tables.push_back(blank_row(model, objective.held_out_row_weight));
    return tables;
  }
  tables.emplace_back(model, given, false);
  if (options.held_out != nullptr) tables.emplace_back(model, options.held_out, false);
  for (MergedRows& rows : tables) rows.reweight(context, options.reweight);
  return tables;
}

using Fitted = std::pair<Model, std::unique_ptr<OwnedReport>>;

Fitted fit_parameters(const TrainingRun& run, const Model& model, std::span<const MergedRows> tables,
                      const mrf_fit_options& options, const Objective* objective) {
  check_room_to_fit(model, run.budget());
  const LinearForm form(model);
  for (const MergedRows& rows : tables) rows.refuse_forbidden(model);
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
    const bool keeps_directions = options.undirected == 0 && can_stay_conditional(model);
    report = run.train(data, weights.data(), keeps_directions ? model.children().data() : nullptr, objective);
  } catch (const Error& error) {
    if (error.status() != MRF_IMPOSSIBLE) throw;
    for (const MergedRows& rows : tables) refuse_impossible_row(run, model, rows);
    throw;
  }
  Model fitted = form.model_at(weights);
  warn_of_directions(model, run.options(), options, *report);
  if (objective == nullptr) warn_of_few_rows(model, tables.front(), *report);
  if (report->directed == 0) fitted.set_children({});
  if (report->directed == 0 && run.options().l1 > 0) fitted = without_idle_edges(fitted);
  report->dropped_factor_count = model.graph().factor_count - fitted.graph().factor_count;
  return {std::move(fitted), std::move(report)};
}

Fitted fit_model(const TrainingRun& run, const Model& given, const mrf_rows* rows, const mrf_fit_options& options) {
  if (options.selection != nullptr && options.structure != nullptr)
    fail(MRF_INVALID, "give a structure or a selection, not both");
  const Context context = run.call().context();
  const std::vector<MergedRows> tables = tables_of(context, given, rows, options);
  std::optional<GraphChoice> choice;
  std::optional<Model> pairwise;
  if (options.structure != nullptr) pairwise = structured(context, given, options.structure, tables.front());
  if (options.selection != nullptr) {
    choice.emplace(run, given, tables.front(), c_options(options.selection, "mrf_selection_options"));
    pairwise = with_edges(given, choice->edges(), "the chosen graph");
  }
  const auto objective = options.objective != nullptr ? std::make_unique<Objective>(options.objective) : nullptr;
  auto [model, report] = fit_parameters(run, pairwise ? *pairwise : given, tables, options, objective.get());
  if (options.standard_errors != 0) add_standard_errors(run, model, tables.front(), objective.get(), *report);
  if (choice) choice->add_to(*report);
  return {std::move(model), std::move(report)};
}

}  // namespace

MRF_API mrf_status mrf_fit(const mrf_host* host, const mrf_model* model, const mrf_rows* rows,
                           const mrf_fit_options* options, mrf_model** fitted, mrf_training_report** report) {
  return guard([&] {
    mrf_model*& made = required(fitted, "fitted");
    const Model& given = *required(model, "model");
    const mrf_fit_options choices = c_options(options, "mrf_fit_options");
    const TrainingRun run(*required(host, "host").value, choices.training);
    auto [result, summary] = run.call().run([&] { return fit_model(run, given, rows, choices); });
    made = new mrf_model(std::move(result));
    if (report != nullptr) *report = summary.release();
  });
}

}  // namespace mrf::runtime
