#include "host/cli/command.h"
#include "host/cli/flags/dialect_flags.h"
#include "host/cli/model_files.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/text.h"
#include "host/cli/training/training_flags.h"
#include "host/cli/training/training_report.h"
#include "host/files/output.h"
#include "host/formats/crf_reader.h"
#include "host/records/spelling.h"
#include "host/reports/training.h"

namespace mrf::cli {
namespace {

using formats::CrfReader;
using formats::CrfReading;

void warn_of_lookalike_labels(const Crf& model) {
  for (size_t target = 0, count = model.targets().size(); target < count; ++target) {
    if (const auto both = records::lookalikes(model.labels(target))) warn(fmt::format("The labels have {}.", *both));
  }
}

class CrfTrain : public Command {
 public:
  Flags flags() override {
    training_.training.l2 = kDefaultCrfL2;
    const Prerequisite sequences = {"sequences",
                                    [this] { return !file_.template_path.empty() || file_.format == "crfsuite"; }};
    const Prerequisite table = {"--targets", [this] { return !file_.targets.empty(); }};
    const auto label_column = [this](const std::string& text) { file_.label_column = parse_count(text, 0, 1'000'000); };
    return Flags{positional("DATA", "Labelled examples; .gz may follow, and - is standard input", path_),
                 flag("-o,--output", "MODEL", "Where to write the model, as a .crf", output_)
                     .required()
                     .as(FileUse::kWritten),
                 flag("--template", "FILE", "Read CoNLL columns, with this CRF++ template", file_.template_path),
                 list_flag("--targets", "Read a table, and predict these columns", file_.targets),
                 choice_flag("--input", {"columns", "crfsuite", "table", "graphs"}, "The format of DATA", file_.format),
                 choice_flag("--structure", {"independent", "chain", "tree", "pairs"}, "Which targets are joined",
                             options_.structure)
                     .needing(table),
                 flag("--unknown-label", "TEXT", "The label that stands for none (default: ?)", file_.unknown_label)
                     .needing(sequences),
                 Flag{"--label-column", "N", "Counted from 0 (default: the last, or UPOS in CoNLL-U)", label_column}
                     .needing({"--template", [this] { return !file_.template_path.empty(); }}),
                 flag("--min-count", "N", "Leave out what is seen fewer times", options_.min_count),
                 flag("--min-frequency", "X", "Leave out what has a smaller sum of values", options_.min_frequency),
                 switch_flag("--seen-transitions-only", "Give no weight to a pair of labels that was not seen",
                             options_.seen_transitions_only)
                     .needing(sequences),
                 switch_flag("--all-pairs", "Give each attribute a weight for every label", options_.all_pairs)
                     .needing(sequences),
                 format_flag(format_)} +
           in_group("Data", all_needing(table, dialect_flags(file_.dialect))) + training_.flags();
  }

  void run(Output& out) override {
    check_format();
    training_.check(output_);
    refuse_model_name(output_, "a CRF; end it in .crf");
    files::check_writable(output_);
    const Host host = training_.host();
    if (!training_.warm_start.empty()) options_.warm_start = load_crf(training_.warm_start);
    const CrfData data = read_data();

    Progress progress;
    options_.training = training_.options(progress);
    const TrainedCrf trained = train_crf(host, data, options_);
    trained.model.write(output_);
    training_.finish(trained.report);
    warn_of_lookalike_labels(trained.model);
    if (format_ == "json") return write_json(trained, out);
    print_text(trained, out);
  }

 private:
  // --template and --targets each imply a format, and that format needs them.
  void check_format() const {
    const bool columns = !file_.template_path.empty();
    const bool table = !file_.targets.empty();
    if (columns && table) throw UsageError("--template and --targets do not go together");
    if (file_.format.empty()) return;
    const auto pair_up = [&](const char* format, bool has_flag, const char* name) {
      if (has_flag == (file_.format == format)) return;
      throw UsageError(has_flag ? fmt::format("{} goes only with --input {}", name, format)
                                : fmt::format("--input {} needs {}", format, name));
    };
    pair_up("columns", columns, "--template");
    pair_up("table", table, "--targets");
  }

  CrfData read_data() {
    const Activity activity("reading " + files::display_name(path_));
    const auto reader = CrfReader::open(path_, CrfReading::choose(path_, file_), file_.dialect);
    CrfData data = reader->read_all();
    totals_ = reader->totals();
    warn(reader->warnings());
    if (!training_.held_out.empty()) {
      const CrfReading alike = CrfReading::from_text(reader->reading().to_text());
      const auto held_out = CrfReader::open(training_.held_out, alike, file_.dialect);
      options_.held_out = &held_out_.emplace(held_out->read_all());
      warn(held_out->warnings());
    }
    return data;
  }

  void write_json(const TrainedCrf& trained, Output& out) const {
    JsonWriter json(out);
    json.object([&] {
      json.member("examples", totals_.inputs);
      json.member("nodes", totals_.nodes);
      json.member("unlabelled_nodes", totals_.unlabelled);
      json.member("nonzero_weights", trained.model.weight_count());
      reports::write_training_report(trained.report, options_.training, warnings_given(), json);
    });
  }

  void print_text(const TrainedCrf& trained, Output& out) const {
    Table table;
    table.add(
        {"data", fmt::format("{} with {}{}", counted(totals_.inputs, "example"), counted(totals_.nodes, "label"),
                             totals_.unlabelled > 0 ? fmt::format(", {} unknown", grouped(totals_.unlabelled)) : "")});
    add_training_report(trained.report, options_.training, table);
    table.add({"model",
               fmt::format("{}, with {}", output_.string(), counted(trained.model.weight_count(), "non-zero weight"))});
    table.print(out);
  }

  std::filesystem::path path_;
  std::filesystem::path output_;
  CrfFileOptions file_;
  CrfOptions options_;
  std::string format_ = "text";
  TrainingFlags training_;

  CrfReader::Totals totals_;
  std::optional<CrfData> held_out_;
};

const Registration<CrfTrain> kCrfTrain({"crf train", "Train a conditional random field",
                                        "mrf crf train orders.train.txt --template orders.template -o orders.crf\n"
                                        "mrf crf train picnics.csv --targets drink,pudding --l1 0.1 -o picnics.crf\n"
                                        "mrf crf train rooms.jsonl -o rooms.crf"});

}  // namespace
}  // namespace mrf::cli
