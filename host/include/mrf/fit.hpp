// Fitting and scoring. fit.h has the details of each call and field.
//
//   mrf::Rows rows;
//   rows.add(variables.observe({{"Rain", "yes"}, {"Wet", "yes"}}));
//   mrf::Fitted fitted = mrf::fit(host, variables, rows, {.structure = "chain"});
//   double mean = mrf::score(host, fitted.model, rows).mean;
#pragma once

#include <optional>
#include <span>

#include "mrf/fit.h"
#include "mrf/training.hpp"

namespace mrf {

struct Rows {
  std::vector<int32_t> states = {};  // Assignments, end to end.
  std::vector<double> weights = {};  // Empty for all ones.
  std::string source = {};           // These two are for messages, and may be empty.
  std::vector<uint64_t> lines = {};
  std::vector<uint64_t> copies = {};  // Empty for all ones.

  void add(std::span<const int32_t> row, double weight = 1) {
    if (!row.empty()) weights.resize(states.size() / row.size(), 1);
    states.insert(states.end(), row.begin(), row.end());
    weights.push_back(weight);
    if (!copies.empty()) copies.push_back(1);
  }
};

inline namespace detail {

// Rows as the C API takes them. It points to those.
inline mrf_rows c_rows(const Rows& rows, const Model& model) {
  const size_t width = model.graph().variable_count;
  const size_t count = width > 0 ? rows.states.size() / width : 0;
  const auto fits = [&](const auto& by_row) { return by_row.empty() || by_row.size() == count; };
  if (count * width != rows.states.size() || !fits(rows.weights) || !fits(rows.lines)) {
    throw Error(MRF_INVALID, "each row needs one weight, and a cell for each of the model's " + std::to_string(width) +
                                 " variables");
  }
  const auto or_null = [](const auto& array) { return array.empty() ? nullptr : array.data(); };
  return {sizeof(mrf_rows),
          count,
          rows.states.data(),
          or_null(rows.weights),
          or_null(rows.source),
          or_null(rows.lines),
          rows.copies.size() == count ? or_null(rows.copies) : nullptr};
}

}  // namespace detail

struct SelectionOptions {
  std::string criterion = "ebic";
  double gamma = 0.25;
  uint32_t folds = 5;
  uint32_t bootstrap = 0;
};

struct FitOptions {
  std::string structure = {};  // Empty for the model's own factors.
  TrainingOptions training = {};
  std::string method = {};  // Short for the setting "method".
  std::optional<Rows> held_out = {};
  std::optional<Model> warm_start = {};
  std::optional<uint64_t> restarts = {};  // Short for the setting "restarts".
  std::optional<SelectionOptions> selection = {};
  bool standard_errors = false;
  bool undirected = false;
  double reweight = 0;
  const mrf_objective* objective = nullptr;
};

struct Fitted {
  Model model;
  TrainingReport report;
};

inline Fitted fit(const Host& host, const Model& model, const Rows& rows, const FitOptions& options = {}) {
  TrainingOptions training = options.training;
  if (!options.method.empty()) training.backend.settings.emplace_back("method", options.method);
  if (options.restarts) training.backend.settings.emplace_back("restarts", std::to_string(*options.restarts));
  const CTrainingOptions c_training(training);
  const mrf_rows data = c_rows(rows, model);
  const mrf_rows held_out = options.held_out ? c_rows(*options.held_out, model) : mrf_rows{};
  auto given = sized<mrf_fit_options>();
  given.training = c_training.get();
  given.structure = options.structure.empty() ? nullptr : options.structure.c_str();
  given.held_out = options.held_out ? &held_out : nullptr;
  given.warm_start = options.warm_start ? options.warm_start->get() : nullptr;
  const SelectionOptions choice = options.selection.value_or(SelectionOptions());
  const mrf_selection_options selection = {sizeof(mrf_selection_options), choice.criterion.c_str(), choice.gamma,
                                           choice.folds, choice.bootstrap};
  given.selection = options.selection ? &selection : nullptr;
  given.standard_errors = options.standard_errors ? 1 : 0;
  given.undirected = options.undirected ? 1 : 0;
  given.reweight = options.reweight;
  given.objective = options.objective;
  mrf_model* fitted = nullptr;
  auto* report = made<mrf_training_report*>(mrf_fit, host.get(), model.get(), &data, &given, &fitted);
  return {Model::adopt(fitted), TrainingReport(report)};
}

struct ScoreOptions {
  bool pseudo = false;
  BackendOptions backend = {};
  uint64_t seed = 0;
  Monitor monitor = {};
  bool allows_impossible = false;
  double reweight = 0;
  bool measure = false;
};

// A value, whose arrays and texts live as long as any copy of it.
class Scores : public mrf_scores {
 public:
  // Takes ownership.
  explicit Scores(mrf_scores* scores) : mrf_scores(read_sized(scores)), owned_(scores, mrf_scores_free) {}

  std::span<const double> by_row() const { return {row_scores, row_count}; }
  std::vector<std::string> all_warnings() const { return {warnings, warnings + warning_count}; }

 private:
  std::shared_ptr<mrf_scores> owned_;
};

inline Scores score(const Host& host, const Model& model, const Rows& rows, const ScoreOptions& options = {}) {
  const mrf_rows data = c_rows(rows, model);
  const CBackendOptions backend(options.backend);
  const mrf_monitor monitor = c_monitor(options.monitor);
  auto given = sized<mrf_score_options>();
  given.pseudo = options.pseudo ? 1 : 0;
  given.backend = backend.get();
  given.seed = options.seed;
  given.monitor = &monitor;
  given.allows_impossible = options.allows_impossible ? 1 : 0;
  given.reweight = options.reweight;
  given.measure = options.measure ? 1 : 0;
  return Scores(made<mrf_scores*>(mrf_score, host.get(), model.get(), &data, &given));
}

}  // namespace mrf
