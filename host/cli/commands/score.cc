#include <cmath>

#include "host/cli/command.h"
#include "host/cli/model_files.h"
#include "host/cli/output/csv.h"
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
    return Flags{model_argument(model_path_),
                 data_argument(data_path_),
                 switch_flag("--pseudo", "Score each variable given the rest, which needs no Z", pseudo_),
                 switch_flag("--measure", "Give each row's log measure and its rank, which need no Z", measure_)
                     .needing({"no --pseudo", [this] { return !pseudo_; }}),
                 switch_flag("--each", "Give each row's score: as CSV, or within the JSON", each_),
                 format_flag(format_)} +
           data_.flags() + job_.flags();
  }

  void run(Output& out) override {
    const Host host = job_.host();
    data_.model = load_model(model_path_);
    each_ = each_ || measure_;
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
                  .allows_impossible = each_,
                  .reweight = data_.reweight,
                  .measure = measure_});
  }

  reports::ScoredRows rows_of(const DataTable& data) const {
    return {data.file_rows, pseudo_, each_, data.merged_into, measure_};
  }

  void write_json(const DataTable& data, const Scores& scores, Output& out) const {
    JsonWriter json(out);
    json.object([&] {
      reports::write_scores(scores, rows_of(data), warnings_given(), json);
      if (!data.row_names.empty()) json.key("row_names").values(data.row_names);
    });
  }

  std::string heading_for(const Scores& scores) const {
    const char* estimated = scores.quality == MRF_EXACT ? "" : "estimated_";
    if (pseudo_) return "pseudo_log_likelihood";
    return measure_ ? fmt::format("{}log_measure,rank", estimated)
                    : fmt::format("measure,{}z,probability,log_probability", estimated);
  }

  void print_each(const DataTable& data, const Scores& scores, Output& out) const {
    const bool has_z = !pseudo_ && !measure_;
    const std::string z = exp_text(has_z ? scores.log_z : 0, 10);
    const std::vector<uint64_t> ranks = measure_ ? reports::ranks_of(scores, rows_of(data)) : std::vector<uint64_t>();
    out.print("row,{}{}\n", data.row_names.empty() ? "" : "name,", heading_for(scores));
    for (size_t row = 0; row < data.merged_into.size(); ++row) {
      const double value = scores.by_row()[data.merged_into[row]];
      const std::string name = data.row_names.empty() ? "" : csv_cell(data.row_names[row]) + ",";
      const std::string parts =
          has_z ? fmt::format("{},{},{},", exp_text(value + scores.log_z, 10), z, exp_text(value, 10)) : "";
      out.print("{},{}{}{}{}\n", row + 1, name, parts, value, measure_ ? fmt::format(",{}", ranks[row]) : "");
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
  bool measure_ = false;
  bool each_ = false;
  std::string format_ = "text";
  DataFlags data_;
  JobFlags job_;
};

const Registration<Score> kScore({"score", "Compute the log-probability of the rows of a table",
                                  "mrf score students.json rows.csv\n"
                                  "mrf score students.json rows.csv --each --pseudo\n"
                                  "mrf score students.json rows.csv --measure"});

}  // namespace
}  // namespace mrf::cli
