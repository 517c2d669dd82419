#include "core/training/named_structures.h"
#include "host/cli/command.h"
#include "host/cli/findings.h"
#include "host/cli/model_files.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/text.h"
#include "host/cli/training/data_flags.h"
#include "host/cli/training/training_flags.h"
#include "host/cli/training/training_report.h"
#include "host/formats/formats.h"
#include "host/reports/training.h"

namespace mrf::cli {
namespace {

class Fit : public Command {
 public:
  Flags flags() override {
    const Prerequisite selects = {"--select", [this] { return !criterion_.empty(); }};
    const Prerequisite has_model = {"a model file as --structure", [this] { return has_model_file(); }};
    const Flags findings = {
        switch_flag("--standard-errors", "Give one for each named weight, or each log odds ratio", standard_errors_),
        choice_flag("--select", {"ebic", "cv"}, "Choose the edges, by the extended BIC or by cross-validation",
                    criterion_),
        flag("--gamma", "X", "Higher gives fewer edges (default: 0.25)", selection_.gamma)
            .needing({"--select ebic", [this] { return criterion_ == "ebic"; }}),
        count_flag("--folds", "Of cross-validation (default: 5)", selection_.folds)
            .needing({"--select cv", [this] { return criterion_ == "cv"; }}),
        count_flag("--bootstrap", "Choose again on N resamples, and count each edge", selection_.bootstrap)
            .needing(selects)};
    const Flags bayesian = {flag("--pseudo-count", "X", "Add this to the count of each entry of a conditional table",
                                 training_.training.pseudo_count),
                            switch_flag("--undirected", "Fit the tables as plain factors", undirected_)};
    return Flags{data_argument(path_),
                 flag("-o,--output", "MODEL", "Where to write the fitted model", output_)
                     .required()
                     .as(FileUse::kWritten),
                 flag("--structure", "NAME|MODEL", "independent, chain, tree, pairs, or a model file (default: tree)",
                      structure_),
                 choice_flag("--method", {"auto", "lbfgs", "ipf", "pseudo", "stochastic"}, "How to fit", method_),
                 {"--restarts", "N", "Keep the best of N starts (default: up to 10 with --hidden)",
                  [this](const std::string& text) { restarts_ = parse_count(text, 0, 1'000'000); }},
                 format_flag(format_)} +
           in_group("Findings", findings) + in_group("Bayesian networks", all_needing(has_model, bayesian)) +
           data_.flags() + training_.flags();
  }

  void run(Output& out) override {
    check_usage();
    const Host host = training_.host();
    if (has_model_file()) data_.model = load_model(structure_);
    formats::check_can_hold(
        output_, has_model_file() && !undirected_ && method_ == "auto" && criterion_.empty() ? *data_.model : Model());
    const DataTable data = data_.read(path_);

    FitOptions options{.method = method_ != "auto" ? method_ : "",
                       .restarts = restarts_,
                       .standard_errors = standard_errors_,
                       .undirected = undirected_,
                       .reweight = data_.reweight};
    if (!criterion_.empty()) {
      options.selection = selection_;
      options.selection->criterion = criterion_;
    } else if (!has_model_file()) {
      options.structure = structure_.empty() ? "tree" : structure_;
    }
    data_.model = data.model;
    if (!training_.held_out.empty()) options.held_out = data_.read(training_.held_out).rows;
    if (!training_.warm_start.empty()) options.warm_start = load_model(training_.warm_start);
    const Fitted fitted = fit_and_save(host, data.model, data.rows, options);
    training_.finish(fitted.report);
    if (format_ == "json") return write_json(data, fitted, out);
    print(data, fitted, out);
  }

 private:
  static constexpr size_t kMostWeightsShown = 20;

  bool has_model_file() const { return !structure_.empty() && !core::is_structure_name(structure_); }

  void check_usage() const {
    if (!criterion_.empty() && !structure_.empty() && structure_ != "pairs") {
      throw UsageError("--select chooses among all pairs, so it takes no other --structure");
    }
    if (has_model_file() && !std::filesystem::path(structure_).has_extension()) {
      throw UsageError(
          fmt::format("--structure: \"{}\" is not independent, chain, tree, pairs or a model file", structure_));
    }
    training_.check(output_);
    formats::check_model_writable(output_);
  }

  // Ctrl-C does not end the program until the model is saved.
  Fitted fit_and_save(const Host& host, const Model& model, const Rows& rows, FitOptions& options) {
    Progress progress;
    options.training = training_.options(progress);
    Fitted fitted = fit(host, model, rows, options);
    save_model(fitted.model, output_);
    return fitted;
  }

  void write_json(const DataTable& data, const Fitted& fitted, Output& out) const {
    JsonWriter json(out);
    json.object([&] {
      json.member("distinct_rows", data.rows.weights.size());
      json.member("variables", data.model.graph().variable_count);
      json.member("factors", fitted.model.graph().factor_count);
      reports::write_fit_report(fitted, data.file_rows, training_.training, warnings_given(), json);
      if (fitted.report.edge_frequencies != nullptr) json.key("variable_names").values(variable_names(fitted.model));
      const auto weights = fitted.model.weights();
      if (weights.empty()) return;
      json.key("named_weights").object([&] {
        for (uint32_t weight = 0; weight < weights.size(); ++weight) {
          json.member(fitted.model.weight_name(weight), weights[weight]);
        }
      });
    });
  }

  void print(const DataTable& data, const Fitted& fitted, Output& out) const {
    const uint32_t factors = fitted.model.graph().factor_count;
    const uint32_t dropped = fitted.report.dropped_factor_count;
    Table table;
    table.add(
        {"data", fmt::format("{}, {} distinct", counted(data.file_rows, "row"), grouped(data.rows.weights.size()))});
    table.add({"model", fmt::format("{}, {}{}", counted(data.model.graph().variable_count, "variable"),
                                    counted(factors, "factor"),
                                    dropped > 0 ? fmt::format(" ({} dropped)", grouped(dropped)) : "")});
    if (data_.reweight > 0) table.add({"effective rows", fmt::format("{:.6g}", fitted.report.row_weight)});
    if (fitted.report.path != nullptr) {
      const mrf_path_step& chosen = fitted.report.path[fitted.report.chosen_step];
      table.add({"chosen graph", fmt::format("{}, by {} at the penalty {:.3g}", counted(chosen.edge_count, "edge"),
                                             criterion_, chosen.penalty)});
    }
    add_training_report(fitted.report, training_.training, table);
    const auto weights = fitted.model.weights();
    const bool lists_weights = weights.size() <= kMostWeightsShown && fitted.report.standard_errors == nullptr;
    for (uint32_t weight = 0; lists_weights && weight < weights.size(); ++weight) {
      table.add({fmt::format("weight {}", fitted.model.weight_name(weight)), fmt::format("{:.6g}", weights[weight])});
    }
    table.print(out);
    if (fitted.report.standard_errors != nullptr) print_standard_errors(fitted, out);
    if (fitted.report.edge_frequencies != nullptr) print_edge_frequencies(fitted, out);
  }

  std::filesystem::path path_;
  std::filesystem::path output_;
  std::string structure_;
  std::string method_ = "auto";
  std::optional<uint64_t> restarts_;
  bool standard_errors_ = false;
  std::string criterion_;
  SelectionOptions selection_;
  bool undirected_ = false;
  std::string format_ = "text";
  DataFlags data_;
  TrainingFlags training_;
};

const Registration<Fit> kFit({"fit", "Fit a network to a table of data, by maximum likelihood",
                              "mrf fit rows.csv -o tree.json\n"
                              "mrf fit rows.csv --structure pairs --l1 5 --held-out more.csv -o sparse.mrf\n"
                              "mrf fit rows.csv --select ebic --standard-errors --bootstrap 100 -o chosen.json"});

}  // namespace
}  // namespace mrf::cli
