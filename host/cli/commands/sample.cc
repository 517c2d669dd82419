#include "host/cli/answer/answer.h"
#include "host/cli/command.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/interrupts.h"
#include "host/cli/model_files.h"
#include "host/cli/output/state_cells.h"
#include "host/cli/output/text.h"

namespace mrf::cli {
namespace {

// Calls write_cell(variable) for each variable, as one line.
template <class WriteCell>
void write_line(const Graph& graph, char separator, Output& out, const WriteCell& write_cell) {
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (variable > 0) out.write(separator);
    write_cell(variable);
  }
  out.write('\n');
}

class Sample : public Command {
 public:
  Flags flags() override {
    return Flags{model_argument(path_), count_flag("-n,--rows", "How many to draw (default: 10)", row_count_),
                 output_flag(output_), start_.flag()} +
           evidence_.flags() + likelihoods_.flags() + job_.flags();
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
    request.likelihoods = likelihoods_.read(model);
    request.start = start_.read(model, request.evidence);
    const Session session = host.open(model, job_.backend_options());

    Progress progress;
    request.monitor = progress.monitor();
    request.monitor.cancelled = [&] { return interrupted() || job_.out_of_time(); };
    const Graph graph = model.graph();
    const StateCells cells(model);
    const char separator = separator_for(output_);
    Result batch;
    mrf_quality worst = 0;
    for (uint64_t drawn = 0; drawn < row_count_; drawn += request.sample_count) {
      request.sample_count = std::min(row_count_ - drawn, batch_rows(graph));
      job_.within_time_limit(drawn, [&] { session.run(request, batch); });
      if (batch.quality() > worst) report_warnings(batch);
      worst = std::max(worst, batch.quality());
      if (drawn == 0) {
        write_line(graph, separator, out,
                   [&](uint32_t variable) { out.write(csv_cell(model.variable_name(variable))); });
      }
      for (size_t row = 0; row < batch.sample_count(); ++row) {
        const std::span states = batch.sample(row);
        write_line(graph, separator, out, [&](uint32_t variable) { cells.write(variable, states[variable], out); });
      }
      out.flush();
      request.monitor.progress = nullptr;  // After the first batch, rows are the better measure.
      progress.step("sampling", static_cast<double>(drawn + request.sample_count) / static_cast<double>(row_count_));
    }
  }

  std::filesystem::path path_;
  uint64_t row_count_ = 10;
  std::filesystem::path output_;
  StartFlag start_;
  EvidenceFlags evidence_;
  LikelihoodFlag likelihoods_;
  JobFlags job_;
};

const Registration<Sample> kSample({"sample", "Draw assignments from a model, as CSV",
                                    "mrf sample students.json -n 5 --observe A=1\n"
                                    "mrf sample students.json -n 1e6 --seed 7 -o rows.csv.gz"});

}  // namespace
}  // namespace mrf::cli
