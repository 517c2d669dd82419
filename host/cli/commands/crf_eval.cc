#include <cmath>

#include "host/cli/command.h"
#include "host/cli/crf/crf_arguments.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"
#include "host/reports/answer.h"
#include "host/reports/crf.h"

namespace mrf::cli {
namespace {

void print_tallies(const char* heading, std::span<const mrf_crf_tally> tallies, Output& out) {
  if (tallies.empty()) return;
  const auto rate = [](double value) { return fmt::format("{:.4f}", value); };
  Table table("lrrrrr");
  table.add({heading, "precision", "recall", "F1", "expected", "predicted"});
  for (const mrf_crf_tally& tally : tallies) {
    table.add({reports::tally_name(tally), rate(tally.precision), rate(tally.recall), rate(tally.f1),
               grouped(tally.expected), grouped(tally.predicted)});
  }
  out.write('\n');
  table.print(out);
}

void print_scores(const mrf_crf_scores& scores, Output& out) {
  Table table;
  table.add({"accuracy", fmt::format("{:.4f} of {}", scores.accuracy, counted(scores.node_count, "label"))});
  table.add({"exact match", fmt::format("{:.4f} of {}", scores.exact_match, counted(scores.input_count, "example"))});
  if (scores.chunk_type_count > 0) {
    table.add({"chunk F1", fmt::format("{:.4f}, with precision {:.4f} and recall {:.4f}", scores.chunks.f1,
                                       scores.chunks.precision, scores.chunks.recall)});
  }
  if (!std::isnan(scores.log_likelihood)) {
    const std::string left_out =
        fmt::format(", without {} with unseen labels", counted(scores.impossible_count, "example"));
    table.add({"log-likelihood",
               fmt::format("{:.7g}{}", scores.log_likelihood, scores.impossible_count > 0 ? left_out : "")});
  }
  table.add({"backend", fmt::format("{}, {}", scores.backend, reports::quality_name(scores.quality))});
  table.print(out);
  print_tallies("chunk", {scores.chunk_types, scores.chunk_type_count}, out);
  print_tallies("label", {scores.labels, scores.label_count}, out);
}

class CrfEval : public Command {
 public:
  Flags flags() override { return arguments_.flags() + Flags{format_flag(format_)} + job_.flags(); }

  void run(Output& out) override {
    CrfTagger tagger = arguments_.open_tagger(job_);
    const auto reader = arguments_.open_data(tagger.model());
    CrfEvaluation evaluation;
    arguments_.for_each_example(
        *reader, job_, [&](const mrf_crf_input& example) { evaluation.add(tagger, example, {.seed = job_.seed}); });
    const mrf_crf_scores scores = evaluation.scores();
    if (scores.input_count == 0) throw Error(MRF_INVALID, reader->name() + ": it has no labelled examples");
    warn(tagger.warnings());
    if (format_ == "text") return print_scores(scores, out);
    JsonWriter json(out);
    json.object([&] { reports::write_crf_scores(scores, warnings_given(), json); });
  }

 private:
  CrfArguments arguments_;
  std::string format_ = "text";
  JobFlags job_;
};

const Registration<CrfEval> kCrfEval({"crf eval", "Score a conditional random field on labelled examples",
                                      "mrf crf eval orders.crf orders.test.txt"});

}  // namespace
}  // namespace mrf::cli
