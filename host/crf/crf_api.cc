// The calls of mrf/crf.h.
#include "mrf/crf.h"

#include <algorithm>
#include <optional>

#include "host/crf/corpus.h"
#include "host/crf/weight_choice.h"
#include "host/files/input.h"
#include "host/files/output.h"
#include "host/files/text.h"
#include "host/learning/train.h"
#include "host/runtime/arguments.h"
#include "host/runtime/session/budget.h"
#include "mrf/library.hpp"

namespace mrf::runtime::crf {
namespace {

const Field& field_of(const mrf_crf* model) { return *required(model, "model").value; }

mrf_crf* handle_of(Field field) { return new mrf_crf{std::make_shared<const Field>(std::move(field))}; }

std::unique_ptr<OwnedReport> fit_weights(const TrainingRun& run, const Data& data, const mrf_crf_options& options,
                                         Field& field) {
  const uint64_t memory_limit = run.budget().memory_limit;
  const plugin::Features features = field.features();
  const Corpus corpus(data, field, memory_limit);
  auto job = sized<mrf_training_data>();
  job.conditional = 1;
  job.features = &features;
  job.example_count = corpus.examples().size();
  job.examples = corpus.examples().data();

  std::optional<Corpus> held_out;
  if (options.held_out != nullptr) {
    require_alike(data.schema, options.held_out->schema, "the held-out data and the training data");
    job.held_out = held_out.emplace(*options.held_out, field, memory_limit).examples().data();
    job.held_out_count = held_out->examples().size();
    if (job.held_out_count == 0) fail(MRF_INVALID, "the held-out data have no labels");
  }
  const std::vector<double> start = options.warm_start != nullptr ? field.weights : std::vector<double>();
  job.start = start.empty() ? nullptr : start.data();
  return run.train(job, field.weights.data());
}

}  // namespace

MRF_API mrf_status mrf_crf_data_new(mrf_crf_shape shape, const char* const* targets, uint32_t target_count,
                                    mrf_crf_data** data) {
  return guard([&] {
    std::vector<std::string> names;
    for (const char* name : c_array(targets, target_count, "targets")) names.emplace_back(&required(name, "a target"));
    mrf_crf_data*& added = required(data, "data");
    added = new mrf_crf_data(Schema(shape, names));
  });
}

MRF_API void mrf_crf_data_free(mrf_crf_data* data) { delete data; }

MRF_API mrf_status mrf_crf_data_add(mrf_crf_data* data, const mrf_crf_input* input) {
  return guard([&] { required(data, "data").add(c_options(input, "mrf_crf_input")); });
}

MRF_API mrf_status mrf_crf_data_set_reading(mrf_crf_data* data, const char* reading) {
  return guard([&] {
    if (!files::is_utf8(&required(reading, "reading"))) fail(MRF_INVALID, "the reading is not UTF-8 text");
    required(data, "data").schema.reading = reading;
  });
}

MRF_API mrf_status mrf_crf_train(const mrf_host* host, const mrf_crf_data* data, const mrf_crf_options* options,
                                 mrf_crf** model, mrf_training_report** report) {
  return guard([&] {
    mrf_crf*& trained = required(model, "model");
    const mrf_crf_options choices = c_options(options, "mrf_crf_options");
    const TrainingRun run(*required(host, "host").value, choices.training);
    Field field = run.call().run([&] {
      const uint64_t limit = run.budget().memory_limit;
      return choose_weights(run.call().context(), {required(data, "data"), limit, choices.min_frequency > 0}, choices,
                            limit);
    });
    auto outcome = fit_weights(run, *data, choices, field);
    trained = handle_of(field.pruned());
    if (report != nullptr) *report = outcome.release();
  });
}

MRF_API mrf_status mrf_crf_copy(const mrf_crf* model, mrf_crf** copy) {
  return guard([&] {
    mrf_crf*& copied = required(copy, "copy");
    copied = new mrf_crf(required(model, "model"));
  });
}

MRF_API void mrf_crf_free(mrf_crf* model) { delete model; }

MRF_API mrf_status mrf_crf_read(const char* path, mrf_crf** model) {
  return guard([&] {
    mrf_crf*& read = required(model, "model");
    const std::string bytes = files::read_file(&required(path, "path"));
    read = handle_of(at([&] { return files::display_name(path); }, [&] { return field_from_binary(bytes); }));
  });
}

MRF_API mrf_status mrf_crf_write(const mrf_crf* model, const char* path) {
  return guard([&] {
    required(path, "path");
    files::write_file(path, at([&] { return path; }, [&] { return field_to_binary(field_of(model)); }));
  });
}

MRF_API mrf_status mrf_crf_from_bytes(const char* bytes, size_t length, mrf_crf** model) {
  return guard([&] {
    mrf_crf*& read = required(model, "model");
    const std::string_view given(c_array(bytes, length, "bytes").data(), length);
    read = handle_of(at([] { return "the model in memory"; }, [&] { return field_from_binary(given); }));
  });
}

MRF_API mrf_status mrf_crf_to_bytes(const mrf_crf* model, void (*take)(void* data, const char* bytes, size_t length),
                                    void* data) {
  return guard([&] {
    const std::string bytes = field_to_binary(field_of(model));
    required(take, "take")(data, bytes.data(), bytes.size());
  });
}

MRF_API mrf_crf_shape mrf_crf_get_shape(const mrf_crf* model) { return model->value->schema.shape; }

MRF_API const char* mrf_crf_reading(const mrf_crf* model) { return model->value->schema.reading.c_str(); }

MRF_API const char* mrf_crf_target(const mrf_crf* model, uint32_t target) {
  const std::vector<Target>& targets = model->value->schema.targets;
  return target < targets.size() ? targets[target].name.c_str() : nullptr;
}

MRF_API const char* mrf_crf_label(const mrf_crf* model, uint32_t target, uint32_t label) {
  const std::vector<Target>& targets = model->value->schema.targets;
  return target < targets.size() && label < targets[target].labels.size() ? targets[target].labels[label].c_str()
                                                                          : nullptr;
}

MRF_API uint64_t mrf_crf_weight_count(const mrf_crf* model) { return model->value->weights.size(); }

MRF_API mrf_status mrf_crf_get_weight(const mrf_crf* model, uint64_t index, mrf_crf_weight* weight) {
  return guard([&] { required(weight, "weight") = field_of(model).explain(index); });
}

MRF_API mrf_status mrf_crf_network(const mrf_crf* model, const mrf_crf_input* input, mrf_model** network) {
  return guard([&] {
    mrf_model*& exported = required(network, "network");
    exported = new mrf_model(field_of(model).network(c_options(input, "mrf_crf_input")));
  });
}

}  // namespace mrf::runtime::crf
