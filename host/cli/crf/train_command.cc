#include <cctype>
#include <map>

#include "host/cli/command.h"
#include "host/cli/output/text.h"
#include "host/cli/training/training_flags.h"
#include "host/cli/training/training_report.h"
#include "host/files/output.h"
#include "host/formats/crf_reader.h"

namespace mrf::cli {
namespace {

using formats::CrfReader;
using formats::CrfReading;

void warn_of_lookalike_labels(const Crf& model) {
  for (uint32_t target = 0; mrf_crf_target(model.get(), target) != nullptr; ++target) {
    std::map<std::string, std::string> by_plain_form;
    for (const std::string& label : model.labels(target)) {
      std::string plain(trimmed(label));
      for (char& letter : plain) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      if (const auto [other, is_new] = by_plain_form.emplace(plain, label); !is_new) {
        return warn(fmt::format(R"(The labels "{}" and "{}" are taken as different.)", other->second, label));
      }
    }
  }
}

class CrfTrain : public Command {
 public:
  Flags flags() override {
    training_.training.l2 = kDefaultCrfL2;
    return Flags{positional("DATA", "Labelled examples; .gz may follow, and - is standard input", path_),
                 flag("-o,--output", "MODEL", "Write the model here, best with the extension .crf", output_).required(),
                 flag("--template", "FILE", "Read CoNLL columns, with this CRF++ template", file_.template_path),
                 list_flag("--targets", "Read a table, and predict these columns", file_.targets),
                 choice_flag("--input", {"columns", "crfsuite", "table", "graphs"}, "The format of DATA", file_.format),
                 choice_flag("--structure", {"independent", "chain", "tree", "pairs"},
                             "Which of a table's targets are joined", options_.structure),
                 flag("--unknown-label", "TEXT", "In sequences, the label that stands for none (default: ?)",
                      file_.unknown_label),
                 flag("--min-count", "N", "Leave out features that are seen fewer times", options_.min_count),
                 switch_flag("--all-pairs", "In sequences, give each attribute a weight for every label",
                             options_.all_pairs),
                 format_flag(format_)} +
           training_.flags();
  }

  void run(Output& out) override {
    training_.check();
    files::check_writable(output_);
    const Host host = training_.host();
    if (!training_.warm_start.empty()) options_.warm_start = Crf::read(training_.warm_start);
    const CrfData data = read_data();

    Progress progress;
    options_.training = training_.options(progress);
    const TrainedCrf trained = train_crf(host, data, options_);
    trained.model.write(output_);
    training_.finish(trained.report);
    warn_of_lookalike_labels(trained.model);
    (this->*(format_ == "json" ? &CrfTrain::write_json : &CrfTrain::print_text))(trained, out);
  }

 private:
  CrfData read_data() {
    const ReadingDeadline deadline(training_.backend.time_limit, files::display_name(path_));
    const auto reader = CrfReader::open(path_, CrfReading::choose(path_, file_));
    CrfData data = reader->read_all();
    totals_ = reader->totals();
    for (const std::string& sentence : reader->warnings()) warn(sentence);
    if (!training_.held_out.empty()) {
      const CrfReading alike = CrfReading::from_text(reader->reading().to_text());
      options_.held_out = &held_out_.emplace(CrfReader::open(training_.held_out, alike)->read_all());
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
      write_training_report(trained.report, options_.training, json);
    });
  }

  void print_text(const TrainedCrf& trained, Output& out) const {
    Table table;
    table.add(
        {"Data", fmt::format("{} with {}{}", counted(totals_.inputs, "example"), counted(totals_.nodes, "label"),
                             totals_.unlabelled > 0 ? fmt::format(", {} unknown", grouped(totals_.unlabelled)) : "")});
    add_training_report(trained.report, options_.training, table);
    table.add({"Model", fmt::format("{}, with {}", printable(output_.string()),
                                    counted(trained.model.weight_count(), "non-zero weight"))});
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
                                        "mrf crf train items.txt --input crfsuite --l1 0.1 -o items.crf\n"
                                        "mrf crf train songs.csv --targets happy,calm --structure pairs -o songs.crf\n"
                                        "mrf crf train grids.jsonl -o grids.crf"});

}  // namespace
}  // namespace mrf::cli
