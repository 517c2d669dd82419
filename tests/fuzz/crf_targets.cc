// The data of a conditional random field in each format, its template, and the trained model.
#include <cmath>

#include "host/formats/crf_reader.h"
#include "mrf/crf_tagger.hpp"
#include "tests/fuzz/target.h"

namespace mrf::fuzz {
namespace {

using formats::CrfReader;
using formats::CrfReading;

constexpr size_t kConlluColumns = 10;

struct CrfSample {
  std::string name;
  std::string text;
  CrfFileOptions options;
};

// The first is of columns.
const std::vector<CrfSample>& crf_samples() {
  static const std::vector<CrfSample> samples = [] {
    const std::string orders = example_text("orders.train.txt");
    return std::vector<CrfSample>{
        {"columns", orders.substr(0, orders.find("\n\n", 150)), {.template_path = example("orders.template")}},
        {"conllu",
         "# text = Do it\n1-2\tDoit\t_\t_\t_\t_\t_\t_\t_\t_\n1\tDo\tdo\tVERB\t_\t_\t0\troot\t_\t_\n2\ti "
         "t\tit\tPRON\t_\t_\t1\tobj\t_\t_\n",
         {.template_path = example("orders.template")}},
        {"crfsuite", "@weight:2\nA\tw=a\\:b\tn:1.5\nB\tw=c\n\n?\tn:-2\nA\tw=c\n", {.format = "crfsuite"}},
        {"targets.csv", example_text("picnics.csv"), {.targets = {"drink", "pudding"}}},
        {"graphs.jsonl", example_text("rooms.jsonl"), {}}};
  }();
  return samples;
}

Crf trained_on(const Path& data, const CrfFileOptions& options) {
  const CrfData examples = CrfReader::open(data, CrfReading::choose(data, options))->read_all();
  return train_crf(host(), examples, {.training = {.backend = small_budget(), .max_iterations = 2}}).model;
}

void tag_file(const Crf& model, const Path& data) {
  CrfTagger tagger(host(), model, small_budget());
  const auto reader = CrfReader::open(data, CrfReading::of(model));
  while (const mrf_crf_input* input = reader->next()) {
    const CrfTagging tagging = tagger.tag(*input, {.marginals = true});
    require(tagging.labels().size() == input->node_count, "each node has a label");
    for (const double share : tagging.marginal(0)) require(share >= 0 && share < 1.001, "a marginal is a probability");
  }
}

void train_and_tag(const Path& data, const CrfFileOptions& options) {
  const Crf trained = trained_on(data, options);
  tag_file(surely([&] { return Crf::from_bytes(trained.to_bytes()); }), data);
}

Path file_of(const CrfSample& sample) { return scratch().write(sample.name, sample.text); }

Seeds trained_seeds() {
  Seeds seeds;
  for (const CrfSample& sample : crf_samples())
    seeds.push_back(without_checksum(trained_on(file_of(sample), sample.options).to_bytes()));
  return seeds;
}

void use_trained(const Path& path) {
  const Crf model = Crf::read(path);
  surely([&] {
    Crf::from_bytes(model.to_bytes());
    for (uint64_t weight = 0; weight < model.weight_count(); ++weight) model.weight(weight);
  });
  const CrfReading reading = CrfReading::of(model);
  for (const CrfSample& sample : crf_samples()) {
    if (CrfReading::choose(sample.name, sample.options).format != reading.format) continue;
    if ((sample.name == "conllu") != (reading.column_count == kConlluColumns)) continue;
    tag_file(model, file_of(sample));
    const auto reader = CrfReader::open(file_of(sample), CrfReading::of(model));
    model.network(*reader->next());
  }
}

}  // namespace

std::vector<Target> crf_targets() {
  std::vector<Target> targets = {
      {"template",
       [] {
         return Seeds{example_text("orders.template"), "U:%x[-2,0]/%x[+9,1]\r\nB1:%x[0,1]"};
       },
       [](const Path& path) { train_and_tag(file_of(crf_samples()[0]), {.template_path = path}); }},
      {"model.crf", trained_seeds, use_trained}};
  for (const CrfSample& sample : crf_samples()) {
    targets.push_back({sample.name, [&] { return Seeds{sample.text}; },
                       [&](const Path& path) { train_and_tag(path, sample.options); }});
  }
  return targets;
}

}  // namespace mrf::fuzz
