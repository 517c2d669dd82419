#include "host/cli/command.h"
#include "host/cli/crf/crf_arguments.h"
#include "host/cli/crf/tagging_output.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/text.h"
#include "host/reports/crf.h"

namespace mrf::cli {
namespace {

class CrfTag : public Command {
 public:
  Flags flags() override {
    return arguments_.flags() +
           Flags{switch_flag("--probabilities", "Give each labelling's probability", request_.probabilities),
                 switch_flag("--marginals", "Give the probability of each label at each place", request_.marginals),
                 count_flag("--best", "Give the N best labellings, with their probabilities", request_.best_count,
                            kMostBest),
                 switch_flag("--fixed", "Keep the labels that DATA has, and fill in the unknown ones",
                             request_.fixes_labels),
                 output_flag(output_),
                 format_flag(format_, {"text", "json", "jsonl"})} +
           job_.flags();
  }

  void run(Output& out) override {
    request_.probabilities |= request_.best_count > 1;
    request_.seed = job_.seed;
    write_to(output_, out, [&](Output& file) { tag_all(file); });
  }

 private:
  void tag_all(Output& out) const {
    CrfTagger tagger = arguments_.open_tagger(job_);
    const auto reader = arguments_.open_data(tagger.model());
    const TaggingOutput printer(tagger.model(), request_, out);
    const mrf_crf_shape shape = tagger.model().shape();
    JsonWriter json(out);
    const auto each = [&](const auto& print) { tag_each(tagger, *reader, out, print); };
    const auto as_object = [&](const CrfTagging& tagging) {
      json.object([&] { reports::write_tagging(tagger.model(), request_, tagging, json); });
    };

    if (format_ == "json") {
      json.object([&] {
        if (shape == MRF_CRF_TABLE) json.key("targets").values(tagger.model().targets());
        json.key("examples").array([&] { each(as_object); });
        json.key("warnings").values(warnings_given());
      });
    } else if (format_ == "jsonl" || shape == MRF_CRF_GRAPH) {
      each(as_object);
    } else if (shape == MRF_CRF_TABLE) {
      printer.print_header();
      uint64_t row = 0;
      each([&](const CrfTagging& tagging) { printer.print_rows(++row, tagging); });
    } else {
      each([&](const CrfTagging& tagging) { printer.print_lines(*reader, tagging); });
    }
  }

  void tag_each(CrfTagger& tagger, formats::CrfReader& reader, Output& out,
                const std::function<void(const CrfTagging&)>& print) const {
    const bool answers_at_once = arguments_.data_path == "-";
    uint64_t unconverged = 0;
    arguments_.for_each_example(reader, job_, [&](const mrf_crf_input& example) {
      const CrfTagging tagging = tagger.tag(example, request_);
      if (tagging.quality == MRF_UNCONVERGED) ++unconverged;
      print(tagging);
      if (answers_at_once) out.flush();
    });
    warn(tagger.warnings());
    if (unconverged > 0) warn(fmt::format("The backend did not converge on {}.", counted(unconverged, "example")));
  }

  CrfArguments arguments_;
  CrfRequest request_;
  std::filesystem::path output_;
  std::string format_ = "text";
  JobFlags job_;
};

const Registration<CrfTag> kCrfTag({"crf tag", "Label new examples with a conditional random field",
                                    "mrf crf tag orders.crf orders.test.txt\n"
                                    "mrf crf tag orders.crf orders.test.txt --best 3 --format json"});

}  // namespace
}  // namespace mrf::cli
