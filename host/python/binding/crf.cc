#include "host/reports/crf.h"
#include "host/python/binding/crf_input.h"
#include "host/python/binding/dict_writer.h"
#include "host/python/binding/training.h"
#include "host/records/dialect.h"
#include "mrf/crf_formats.hpp"
#include "mrf/crf_tagger.hpp"
#include "mrf/shard.h"

namespace mrf::python {
namespace {

// An input that owns its text. Python sees only the view, as it does of a file's.
struct OwnedInput : mrf_crf_input {
  OwnedInput(mrf_crf_shape shape, nb::handle features, nb::handle known, double count)
      : parts(read_input(shape, features, known)) {
    parts.set_weight(count);
    static_cast<mrf_crf_input&>(*this) = parts;
  }
  OwnedInput(const OwnedInput&) = delete;

  CrfInput parts;
};

nb::tuple train_on(const Host& host, const CrfData& data, bool all_pairs, bool seen_transitions_only,
                   uint64_t min_count, double min_frequency, const std::string& structure, const CrfData* held_out,
                   const std::optional<Crf>& warm_start, const TrainingOptions& training, nb::handle progress,
                   nb::handle on_iteration) {
  Call call(progress);
  const CrfOptions options = {watched_by(call, training, on_iteration),
                              all_pairs,
                              min_count,
                              structure,
                              held_out,
                              warm_start,
                              min_frequency,
                              seen_transitions_only};
  nb::object interrupt;
  const TrainedCrf trained = call.run_past_interrupt([&] { return train_crf(host, data, options); }, interrupt);
  return nb::make_tuple(trained.model, describe_report(trained.report, training), interrupt);
}

// Each is an attribute, the targets and labels of its one or two nodes, and a value.
nb::list list_weights(const Crf& model) {
  nb::list weights;
  for (uint64_t index = 0; index < model.weight_count(); ++index) {
    const mrf_crf_weight weight = model.weight(index);
    nb::list targets;
    nb::list labels;
    for (uint32_t node = 0; node < weight.node_count; ++node) {
      targets.append(mrf_crf_target(model.get(), weight.targets[node]));
      labels.append(mrf_crf_label(model.get(), weight.targets[node], weight.labels[node]));
    }
    weights.append(nb::make_tuple(to_text({weight.attribute.name, weight.attribute.length}), nb::tuple(targets),
                                  nb::tuple(labels), weight.attribute.value));
  }
  return weights;
}

nb::dict tag_input(CrfTagger& tagger, const mrf_crf_input& input, bool fixes_labels, uint32_t best_count,
                   bool probabilities, bool marginals, uint64_t seed) {
  Call call;
  const CrfRequest request = {best_count, probabilities, marginals, fixes_labels, seed, call.monitor()};
  const CrfTagging tagging = call.run([&] { return tagger.tag(input, request); });
  DictWriter out;
  reports::write_tagging(tagger.model(), request, tagging, out);
  return out.dict();
}

void evaluate_input(CrfEvaluation& evaluation, CrfTagger& tagger, const mrf_crf_input& input, uint64_t seed) {
  Call call;
  const CrfRequest request = {.seed = seed, .monitor = call.monitor()};
  call.run([&] { evaluation.add(tagger, input, request); });
}

void open_file(CrfFile* file, const std::filesystem::path& path, const std::string& format,
               const std::filesystem::path& template_path, const Names& targets, const std::string& unknown_label,
               const std::string& reading, const std::string& separator, const std::vector<uint64_t>& skip_lines,
               const Names& missing, std::optional<uint32_t> label_column) {
  const TableDialect dialect = {records::separator_named(separator), skip_lines, missing};
  if (!separator.empty() && dialect.separator == '\0')
    throw Error(MRF_INVALID, std::string("the separator must be ") + records::kSeparatorNames);
  new (file) CrfFile(path, {format, template_path, targets, unknown_label, reading, dialect, label_column});
}

nb::dict describe_scores(CrfEvaluation& evaluation, const CrfTagger& tagger) {
  DictWriter out;
  reports::write_crf_scores(evaluation.scores(), tagger.warnings(), out);
  return out.dict();
}

}  // namespace

void bind_crf(nb::module_& module) {
  using namespace nb::literals;

  const nb::class_<mrf_crf_input> base(module, "CrfInput");
  nb::class_<OwnedInput, mrf_crf_input>(module, "OwnedInput")
      .def(nb::init<mrf_crf_shape, nb::handle, nb::handle, double>());
  nb::class_<CrfData>(module, "CrfData")
      .def(nb::init<mrf_crf_shape, const Names&>())
      .def("add", &CrfData::add)
      .def("__getstate__", [](const CrfData& data) { return to_bytes(bytes_from(mrf_crf_data_to_bytes, data.get())); })
      .def("__setstate__", [](CrfData* place, const nb::bytes& bytes) {
        new (place) CrfData(CrfData::adopt(made<mrf_crf_data*>(mrf_crf_data_from_bytes, bytes.c_str(), bytes.size())));
      });
  nb::class_<CrfFile>(module, "CrfFile")
      .def("__init__", open_file, "path"_a, "format"_a, "template"_a, "targets"_a, "unknown_label"_a, "reading"_a,
           "separator"_a, "skip_lines"_a, "missing"_a, "label_column"_a.none())
      .def("warnings", &CrfFile::warnings)
      .def("next", &CrfFile::next, nb::rv_policy::reference_internal)
      .def("read_all", &CrfFile::read_all, Unlocked())
      .def("reading", &CrfFile::reading);
  nb::class_<Crf>(module, "Crf")
      .def_static("read", &Crf::read, Unlocked())
      .def("write", &Crf::write, Unlocked())
      .def_static("from_bytes", [](const nb::bytes& bytes) { return Crf::from_bytes(view_of(bytes)); })
      .def("to_bytes", [](const Crf& model) { return to_bytes(model.to_bytes()); })
      .def("shape", &Crf::shape)
      .def("targets", &Crf::targets)
      .def("labels", &Crf::labels)
      .def("weights", list_weights)
      .def("reading", &Crf::reading)
      .def("network", &Crf::network);
  nb::class_<CrfTagger>(module, "CrfTagger")
      .def(nb::init<const Host&, Crf, const BackendOptions&>(), Unlocked())
      .def("tag", tag_input)
      .def("warnings", &CrfTagger::warnings);
  nb::class_<CrfEvaluation>(module, "CrfEvaluation")
      .def(nb::init<>())
      .def("add", evaluate_input)
      .def("scores", describe_scores);
  module.def("train_crf", train_on, "host"_a, "data"_a, "all_pairs"_a, "seen_transitions_only"_a, "min_count"_a,
             "min_frequency"_a, "structure"_a, "held_out"_a.none(), "warm_start"_a.none(), "training"_a,
             "progress"_a.none(), "on_iteration"_a.none());
}

}  // namespace mrf::python
