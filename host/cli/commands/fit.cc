#include "core/training/structure.h"
#include "host/cli/command.h"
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
           data_.flags() + training_.flags();
  }

  void run(Output& out) override {
    check_usage();
    const Host host = training_.host();
    if (!core::is_structure_name(structure_)) data_.model = load_model(structure_);
    const DataTable data = data_.read(path_);

    FitOptions options{
        .structure = data_.model ? "" : structure_, .method = method_ != "auto" ? method_ : "", .restarts = restarts_};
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

  void check_usage() const {
    if (!core::is_structure_name(structure_) && !std::filesystem::path(structure_).has_extension()) {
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
      json.member("rows", data.file_rows);
      json.member("distinct_rows", data.rows.weights.size());
      json.member("variables", data.model.graph().variable_count);
      json.member("factors", fitted.model.graph().factor_count);
      reports::write_fit_report(fitted.report, training_.training, warnings_given(), json);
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
    add_training_report(fitted.report, training_.training, table);
    const auto weights = fitted.model.weights();
    for (uint32_t weight = 0; weights.size() <= kMostWeightsShown && weight < weights.size(); ++weight) {
      table.add({fmt::format("weight {}", fitted.model.weight_name(weight)), fmt::format("{:.6g}", weights[weight])});
    }
    table.print(out);
  }

  std::filesystem::path path_;
  std::filesystem::path output_;
  std::string structure_ = "tree";
  std::string method_ = "auto";
  std::optional<uint64_t> restarts_;
  std::string format_ = "text";
  DataFlags data_;
  TrainingFlags training_;
};

const Registration<Fit> kFit({"fit", "Fit a network to a table of data, by maximum likelihood",
                              "mrf fit rows.csv -o tree.json\n"
                              "mrf fit rows.csv --structure pairs --l1 5 --held-out more.csv -o sparse.mrf"});

}  // namespace
}  // namespace mrf::cli
