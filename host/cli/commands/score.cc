#include <cmath>

#include "host/cli/command.h"
#include "host/cli/model_files.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"
#include "host/cli/training/data_flags.h"
#include "host/reports/answer.h"
#include "host/reports/training.h"

namespace mrf::cli {
namespace {

class Score : public Command {
 public:
  Flags flags() override {
    return Flags{model_argument(model_path_), data_argument(data_path_),
                 switch_flag("--pseudo", "Score each variable given the rest, which needs no Z", pseudo_),
                 switch_flag("--each", "Give each row's score: as CSV, or within the JSON", each_),
                 format_flag(format_)} +
           data_.flags() + job_.flags();
  }

  void run(Output& out) override {
    const Host host = job_.host();
    data_.model = load_model(model_path_);
    data_.keeps_order = each_;
    const DataTable data = data_.read(data_path_);
    const Scores scores = watched_scores(host, data);
    warn(scores.all_warnings());
    if (format_ == "json") return write_json(data, scores, out);
    if (each_) return print_each(data, scores, out);
    print_mean(data, scores, out);
  }

 private:
  Scores watched_scores(const Host& host, const DataTable& data) const {
    Progress progress;
    return score(host, data.model, data.rows,
                 {.pseudo = pseudo_,
                  .backend = job_.backend_options(),
                  .seed = job_.seed,
                  .monitor = progress.monitor(),
                  .allows_impossible = each_});
  }

  void write_json(const DataTable& data, const Scores& scores, Output& out) const {
    JsonWriter json(out);
    const reports::ScoredRows rows = {data.file_rows, pseudo_, each_, data.merged_into};
    json.object([&] { reports::write_scores(scores, rows, warnings_given(), json); });
  }

  void print_each(const DataTable& data, const Scores& scores, Output& out) const {
    const std::string z = exp_text(pseudo_ ? 0 : scores.log_z, 10);
    out.print("row,{}\n", pseudo_                       ? "pseudo_log_likelihood"
                          : scores.quality == MRF_EXACT ? "measure,z,probability,log_probability"
                                                        : "measure,estimated_z,probability,log_probability");
    for (size_t row = 0; row < data.merged_into.size(); ++row) {
      const double value = scores.by_row()[data.merged_into[row]];
      const std::string parts =
          pseudo_ ? "" : fmt::format("{},{},{},", exp_text(value + scores.log_z, 10), z, exp_text(value, 10));
      out.print("{},{}{}\n", row + 1, parts, value);
    }
  }

  void print_mean(const DataTable& data, const Scores& scores, Output& out) const {
    const char* estimated = scores.quality == MRF_EXACT ? "" : " (estimated)";
    Table table;
    table.add({"rows", grouped(data.file_rows)});
    table.add({pseudo_ ? "mean pseudo-log-likelihood" : "mean log-likelihood",
               fmt::format("{:.7g}{}", scores.mean, estimated)});
    if (!pseudo_) {
      const std::string error = std::isnan(scores.log_z_error) ? "" : fmt::format(" ± {:.2g}", scores.log_z_error);
      table.add({"log Z", fmt::format("{:.7g}{}{}", scores.log_z, error, estimated)});
      table.add({"backend", fmt::format("{}, {}", scores.backend, reports::quality_name(scores.quality))});
    }
    table.print(out);
  }

  std::filesystem::path model_path_;
  std::filesystem::path data_path_;
  bool pseudo_ = false;
  bool each_ = false;
  std::string format_ = "text";
  DataFlags data_;
  JobFlags job_;
};

const Registration<Score> kScore({"score", "Compute the log-probability of the rows of a table",
                                  "mrf score students.json rows.csv\n"
                                  "mrf score students.json rows.csv --each --pseudo"});

}  // namespace
}  // namespace mrf::cli
