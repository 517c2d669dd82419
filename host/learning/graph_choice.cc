#include "host/learning/graph_choice.h"

#include "core/units.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

core::Criterion criterion_from(const mrf_selection_options& options, const mrf_training_options& training) {
  const std::string_view name = options.criterion != nullptr ? options.criterion : "ebic";
  const uint32_t folds = options.folds > 0 ? options.folds : 5;
  if (name != "ebic" && name != "cv") fail(MRF_INVALID, "the criterion is \"{}\"; it must be ebic or cv", name);
  if (!(options.gamma >= 0 && options.gamma <= 10))
    fail(MRF_INVALID, "gamma is {}; it must be from 0 to 10", options.gamma);
  if (folds < 2 || folds > 100) fail(MRF_INVALID, "the number of folds is {}; it must be from 2 to 100", folds);
  if (training.l1 > 0) fail(MRF_INVALID, "a selection finds its own penalty, so it takes no l1");
  return {options.gamma, name == "cv" ? folds : 0, training.seed};
}

core::Columns columns_from(const Model& variables, const MergedRows& rows) {
  const Graph graph = variables.graph();
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    size_t row = 0;
    while (row < rows.count() && rows.row(row)[variable] < 0) ++row;
    if (row == rows.count())
      fail(MRF_INVALID, "\"{}\" is never observed, so its edges cannot be chosen; leave it out",
           variables.variable_name(variable));
  }
  const double total = std::accumulate(rows.weights().begin(), rows.weights().end(), 0.0);
  if (total < 3 || total > 1e15) {
    fail(MRF_INVALID,
         "choosing a graph needs from 3 to 1e15 rows, and these count as {:.3g}; a row's weight is how many times it "
         "was seen",
         total);
  }
  return {{graph.cardinalities, graph.variable_count}, rows.states(), rows.weights()};
}

}  // namespace

GraphChoice::GraphChoice(const TrainingRun& run, const Model& variables, const MergedRows& rows,
                         const mrf_selection_options& options)
    : run_(run),
      rows_(rows),
      resample_count_(options.bootstrap),
      criterion_(criterion_from(options, run.options())),
      columns_(columns_from(variables, rows)) {
  const core::Context context = run.call().context();
  const double bytes = core::selection_bytes(columns_, criterion_) * std::clamp(resample_count_, 1U, context.threads());
  if (const auto limit = static_cast<double>(run.budget().memory_limit); bytes > limit) {
    fail(MRF_TOO_LARGE,
         "choosing the graph needs about {} of memory and the limit is {}; raise it, or use fewer columns or threads",
         core::say_bytes_needed(bytes), core::say_bytes(limit));
  }
  selection_ = core::select_edges(context, columns_, rows.weights(), criterion_);
}

void GraphChoice::add_to(OwnedReport& report) const {
  for (const auto& [penalty, criterion, candidates, edges] : selection_.path) {
    report.steps.push_back({penalty, criterion, static_cast<uint32_t>(candidates), static_cast<uint32_t>(edges)});
  }
  report.path = report.steps.data();
  report.path_length = report.steps.size();
  report.chosen_step = selection_.chosen;
  double gaps = 0;
  double cells = 0;
  for (size_t index = 0; index < rows_.count(); ++index) {
    gaps += rows_.weights()[index] * static_cast<double>(std::ranges::count(rows_.row(index), MRF_UNOBSERVED));
    cells += rows_.weights()[index] * static_cast<double>(rows_.row(index).size());
  }
  if (gaps > 0.05 * cells) {
    report.warn(fmt::format(
        "{:.2g}% of the cells are missing. That can join a variable's neighbours by weak edges that are not real.",
        100 * gaps / cells));
  }
  if (resample_count_ == 0) return;
  auto [matrix, done] =
      core::bootstrap_edges(run_.call().context(), columns_, rows_.weights(), criterion_, resample_count_);
  if (done < resample_count_)
    report.warn(fmt::format("The bootstrap was stopped after {} of its {} resamples.", done, resample_count_));
  report.frequencies = std::move(matrix);
  report.edge_frequencies = done > 0 ? report.frequencies.data() : nullptr;
  report.resample_count = done;
}

}  // namespace mrf::runtime
