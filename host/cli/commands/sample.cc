#include "host/cli/answer/answer.h"
#include "host/cli/command.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/interrupts.h"
#include "host/cli/model_files.h"
#include "host/cli/output/csv.h"
#include "host/cli/output/text.h"
#include "host/files/input.h"

namespace mrf::cli {
namespace {

class CsvRows {
 public:
  CsvRows(const Model& model, char separator)
      : model_(model), separator_(separator), plain_(model.graph().variable_count, 1) {
    const Graph graph = model.graph();
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      for (uint32_t state = 0; state < graph.cardinalities[variable]; ++state) {
        if (!is_plain_cell(model.state_name(variable, state))) plain_[variable] = 0;
      }
    }
  }

  void write_header(Output& out) const {
    for (uint32_t variable = 0; variable < plain_.size(); ++variable) {
      if (variable > 0) out.write(separator_);
      out.write(csv_cell(model_.variable_name(variable)));
    }
    out.write('\n');
  }

  void write(std::span<const int32_t> assignment, Output& out) const {
    for (uint32_t variable = 0; variable < assignment.size(); ++variable) {
      const std::string_view state = model_.state_name(variable, assignment[variable]);
      if (variable > 0) out.write(separator_);
      plain_[variable] != 0 ? out.write(state) : out.write(csv_cell(state));
    }
    out.write('\n');
  }

 private:
  const Model& model_;
  char separator_;
  std::vector<uint8_t> plain_;  // By variable: whether all its states are written as they stand.
};

class Sample : public Command {
 public:
  Flags flags() override {
    return Flags{model_argument(path_), count_flag("-n,--rows", "How many to draw (default: 10)", row_count_),
                 output_flag(output_), start_.flag()} +
           evidence_.flags() + job_.flags();
  }

  void run(Output& out) override {
    refuse_model_name(output_, "rows; end it in .csv or .tsv");
    write_to(output_, out, [&](Output& file) { draw_rows(file); });
  }

 private:
  // It depends on the model alone, so one seed gives one result.
  static uint64_t batch_rows(const Graph& graph) {
    constexpr uint64_t kBatchCells = 1 << 22;
    return std::max<uint64_t>(kBatchCells / std::max(graph.variable_count, 16U), 1);
  }

  void draw_rows(Output& out) const {
    const Host host = job_.host();
    const Model model = load_model(path_);
    Request request{.outputs = MRF_SAMPLES, .evidence = evidence_.read(model), .seed = job_.seed, .continues = true};
    request.start = start_.read(model, request.evidence);
    const Session session = host.open(model, job_.backend_options());

    Progress progress;
    request.monitor = progress.monitor();
    request.monitor.cancelled = [&] { return interrupted() || job_.out_of_time(); };
    const CsvRows rows(model, files::format_extension(output_) == ".tsv" ? '\t' : ',');
    Result batch;
    mrf_quality worst = 0;
    for (uint64_t drawn = 0; drawn < row_count_; drawn += request.sample_count) {
      request.sample_count = std::min(row_count_ - drawn, batch_rows(model.graph()));
      draw_batch(session, request, drawn, batch);
      if (batch.quality() > worst) report_warnings(batch);
      worst = std::max(worst, batch.quality());
      if (drawn == 0) rows.write_header(out);
      for (size_t row = 0; row < batch.sample_count(); ++row) rows.write(batch.sample(row), out);
      out.flush();
      request.monitor.progress = nullptr;  // After the first batch, rows are the better measure.
      progress.step("sampling", static_cast<double>(drawn + request.sample_count) / static_cast<double>(row_count_));
    }
  }

  // A session's time limit is for each batch, and the flag's is for all.
  void draw_batch(const Session& session, const Request& request, uint64_t drawn, Result& batch) const {
    try {
      if (!job_.out_of_time()) return session.run(request, batch);
    } catch (const Error& error) {
      if (error.status() != MRF_STOPPED || !job_.out_of_time()) throw;
    }
    throw Error(MRF_STOPPED, fmt::format("the time limit of {:g} s ran out after {}; raise --time-limit",
                                         job_.backend.time_limit, counted(drawn, "row")));
  }

  std::filesystem::path path_;
  uint64_t row_count_ = 10;
  std::filesystem::path output_;
  StartFlag start_;
  EvidenceFlags evidence_;
  JobFlags job_;
};

const Registration<Sample> kSample({"sample", "Draw assignments from a model, as CSV",
                                    "mrf sample students.json -n 5 --observe A=1\n"
                                    "mrf sample students.json -n 1e6 --seed 7 -o rows.csv.gz"});

}  // namespace
}  // namespace mrf::cli
