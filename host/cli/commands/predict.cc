#include <numeric>

#include "host/cli/answer/answer.h"
#include "host/cli/answer/prediction_table.h"
#include "host/cli/command.h"
#include "host/cli/flags/dialect_flags.h"
#include "host/cli/model_files.h"
#include "host/cli/output/text.h"
#include "host/cli/training/data_flags.h"
#include "host/formats/row_reader.h"

namespace mrf::cli {
namespace {

// The rows of a file, a batch at a time.
class Cases {
 public:
  Cases(const std::filesystem::path& path, const DataTableOptions& options, const Names& kept)
      : reader_(path, options, {.kept = kept, .needs_every_column = false}) {
    const records::RecordReader& records = reader_.records();
    for (const std::string& name : kept) kept_.push_back(records.column(name));
    if (reader_.columns().empty()) {
      throw records.error("no column is named after a variable of the model, so there is nothing to predict from");
    }
    warn(reader_.warnings());
    // With no other column to fill, a case in which nothing is seen looks like an empty row.
    if (reader_.columns().size() == records.header().size()) reader_.keep_empty_rows();
  }

  // Those with a column, in the order of the file; and then the others.
  std::vector<uint32_t> variables_in_order() const {
    std::vector<size_t> positions(reader_.variable_count(), SIZE_MAX);
    for (const auto& column : reader_.columns()) positions[column.variable] = column.position;
    std::vector<uint32_t> variables(positions.size());
    std::iota(variables.begin(), variables.end(), 0);
    std::ranges::stable_sort(variables, {}, [&](uint32_t variable) { return positions[variable]; });
    return variables;
  }

  // Returns false at the end.
  bool read_batch(size_t most_rows, const PredictionTable& table) {
    constexpr size_t kMostKeptBytes = 1 << 24;
    const size_t width = reader_.variable_count();
    states_.resize(most_rows * width);
    lines_.clear();
    kept_text_.clear();
    kept_ends_.assign(1, 0);
    while (size() < most_rows && kept_text_.size() < kMostKeptBytes) {
      const auto cells = reader_.next(std::span(states_).subspan(size() * width, width));
      if (!cells) break;
      lines_.push_back(reader_.records().line_number());
      if (!has_empty_row_ && std::ranges::all_of(*cells, &std::string_view::empty)) {
        has_empty_row_ = true;
        warn(fmt::format(
            "Line {} of {} has only empty cells. Each such row is taken for a case in which nothing is seen.",
            lines_.back(), reader_.records().name()));
      }
      for (const size_t column : kept_) table.append_kept((*cells)[column], kept_text_);
      kept_ends_.push_back(kept_text_.size());
    }
    states_.resize(size() * width);
    return size() > 0;
  }

  size_t size() const { return lines_.size(); }
  std::span<const int32_t> states() const { return states_; }
  std::string place(size_t row) const { return fmt::format("{}, line {}", reader_.records().name(), lines_[row]); }
  std::string_view kept_cells(size_t row) const {
    return std::string_view(kept_text_).substr(kept_ends_[row], kept_ends_[row + 1] - kept_ends_[row]);
  }

 private:
  formats::RowReader reader_;
  std::vector<size_t> kept_;
  bool has_empty_row_ = false;

  std::vector<int32_t> states_;
  std::vector<uint64_t> lines_;
  std::string kept_text_;
  std::vector<size_t> kept_ends_;
};

class Predict : public Command {
 public:
  Flags flags() override {
    return Flags{model_argument(model_path_),
                 data_argument(data_path_),
                 choice_flag("--task", {"mar", "pr", "map", "mmap"},
                             "Marginals, log Z, the gaps filled, or the best states of the query", task_),
                 list_flag("--query", "The variables to give (default: all)", query_)
                     .needing({"a task other than pr", [this] { return task_ != "pr"; }}),
                 list_flag("--keep", "Columns to copy to the output", kept_),
                 switch_flag("--allow-impossible", "Give an impossible row empty cells, and go on", allows_impossible_),
                 output_flag(output_)} +
           in_group("Data", Flags{list_flag("--ignore", "Columns to leave out", data_.ignored),
                                  list_flag("--hidden", "Variables to take as unobserved, even if they have a column",
                                            data_.hidden)} +
                                dialect_flags(data_.dialect)) +
           likelihoods_.flags() + job_.flags();
  }

  void run(Output& out) override {
    if (task_ == "mmap" && query_.empty()) throw UsageError("--task mmap needs --query A,B");
    refuse_model_name(output_, "rows; end it in .csv or .tsv");
    write_to(output_, out, [&](Output& file) { predict(file); });
  }

 private:
  void predict(Output& out) {
    const Host host = job_.host();
    const Model& model = data_.model.emplace(load_model(model_path_));
    Cases cases(data_path_, data_, kept_);
    const std::vector<uint32_t> variables = query_.empty() ? cases.variables_in_order() : model.variables(query_);
    BatchRequest request = request_for(model, variables);
    const PredictionTable table(model, request.outputs, variables, kept_, separator_for(output_));
    const Session session = host.open(model, job_.backend_options());

    Progress progress;
    uint64_t done = 0;
    request.monitor.cancelled = [&] { return interrupted() || job_.out_of_time(); };
    request.monitor.progress = [&, show = progress.monitor().progress](std::string_view /*stage*/, double share) {
      if (show) show(counted(done + static_cast<uint64_t>(share * static_cast<double>(cases.size())), "row"), NAN);
    };
    table.write_header(out);
    mrf_quality worst = MRF_EXACT;
    for (BatchResult result; cases.read_batch(batch_rows(model, table), table); done += cases.size()) {
      request.evidence = cases.states();
      job_.within_time_limit(done, [&] { session.infer_many(request, result); });
      if (done == 0 || result.quality() > worst) report_warnings(result);
      worst = std::max(worst, result.quality());
      write_batch(cases, result, table, out);
      out.flush();
    }
  }

  BatchRequest request_for(const Model& model, const std::vector<uint32_t>& variables) const {
    return {.outputs = mrf_outputs{task_ == "mar"  ? MRF_MARGINALS
                                   : task_ == "pr" ? MRF_LOG_Z
                                                   : MRF_BEST},
            .likelihoods = likelihoods_.read(model),
            .queried = variables,
            .maximised = task_ == "mmap" ? variables : std::vector<uint32_t>(),
            .seed = job_.seed,
            .allows_impossible = true};
  }

  size_t batch_rows(const Model& model, const PredictionTable& table) const {
    constexpr size_t kBatchCells = 1 << 18;
    const size_t limit = job_.backend.memory_limit;
    const size_t cells = limit > 0 ? std::min(kBatchCells, limit / 32) : kBatchCells;
    return std::max<size_t>(cells / (model.graph().variable_count + table.answer_width() + 4), 1);
  }

  void write_batch(const Cases& cases, const BatchResult& result, const PredictionTable& table, Output& out) const {
    for (size_t row = 0; row < cases.size() && !allows_impossible_; ++row) {
      if (result.is_possible(row)) continue;
      throw Error(MRF_IMPOSSIBLE,
                  cases.place(row) + ": the row is impossible under the model; correct it, or use --allow-impossible");
    }
    for (size_t row = 0; row < cases.size(); ++row) {
      if (!result.is_possible(row)) warn("Some rows are impossible under the model.");
      out.write(cases.kept_cells(row));
      table.write_answer(result, row, out);
    }
  }

  std::filesystem::path model_path_;
  std::filesystem::path data_path_;
  std::filesystem::path output_;
  std::string task_ = "mar";
  Names query_;
  Names kept_;
  bool allows_impossible_ = false;
  DataTableOptions data_;
  LikelihoodFlag likelihoods_;
  JobFlags job_;
};

const Registration<Predict> kPredict({"predict", "Answer one query for each row of a table, as CSV",
                                      "mrf predict students.json rows.csv --hidden A --query A\n"
                                      "mrf predict students.json rows.csv --task map -o filled.csv"});

}  // namespace
}  // namespace mrf::cli
