// The calls of mrf/shard.h on conditional random fields.
#include "host/crf/corpus.h"
#include "host/crf/serialisation.h"
#include "host/crf/weight_choice.h"
#include "host/learning/shard.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime::crf {
namespace {

struct CorpusSource {
  CorpusSource(const Field& whole, const Data& data, uint64_t memory_limit)
      : part(whole.part_for(data.dictionary, numbers)), features(part.features()), corpus(data, part, memory_limit) {}

  std::vector<uint32_t> numbers;
  Field part;
  plugin::Features features;
  Corpus corpus;
};

uint64_t memory_limit_in(const mrf_training_options* training) {
  return Budget(c_options(c_options(training, "mrf_training_options").backend, "mrf_backend_options")).memory_limit;
}

template <class T>
mrf_status hand_over(const T* object, void (*take)(void*, const char*, size_t), void* data) {
  return guard([&] {
    const std::string bytes = serialise(required(object, "the object"));
    required(take, "take")(data, bytes.data(), bytes.size());
  });
}

}  // namespace

MRF_API mrf_status mrf_shard_of_crf_data(const mrf_host* host, const mrf_crf* model, const mrf_crf_data* data,
                                         const mrf_shard_options* options, mrf_shard** shard) {
  return guard([&] {
    mrf_shard*& made = required(shard, "shard");
    const Field& field = *required(model, "model").value;
    require_alike(field.schema, required(data, "data").schema, "all parts of the data");
    const auto source = std::make_shared<const CorpusSource>(
        field, *data, memory_limit_in(c_options(options, "mrf_shard_options").training));
    const std::span examples = source->corpus.examples();
    const mrf_training_data training = {sizeof(mrf_training_data), 1, &source->features, examples.size(),
                                        examples.data()};
    made = new mrf_shard(required(host, "host").value, {training, source, source->numbers}, options);
  });
}

MRF_API mrf_status mrf_crf_census_new(const mrf_crf_data* data, mrf_crf_census** census) {
  return make(census, "census", [&] { return mrf_crf_census{{required(data, "data"), UINT64_MAX, true}}; });
}

MRF_API mrf_status mrf_crf_census_merge(const mrf_crf_census* first, const mrf_crf_census* second,
                                        mrf_crf_census** merged) {
  return make(merged, "merged",
              [&] { return mrf_crf_census{merge(required(first, "first"), required(second, "second"))}; });
}

MRF_API void mrf_crf_census_free(mrf_crf_census* census) { delete census; }

MRF_API mrf_status mrf_crf_choose_weights(const mrf_host* host, const mrf_crf_census* census,
                                          const mrf_crf_options* options, mrf_crf** untrained) {
  return make(untrained, "untrained", [&] {
    const mrf_crf_options choices = c_options(options, "mrf_crf_options");
    const Call call(*required(host, "host").value, nullptr, HUGE_VAL);
    return mrf_crf{std::make_shared<const Field>(
        choose_weights(call.context(), required(census, "census"), choices, memory_limit_in(choices.training)))};
  });
}

MRF_API const double* mrf_crf_weights(const mrf_crf* model) { return model->value->weights.data(); }

MRF_API mrf_status mrf_crf_with_weights(const mrf_crf* untrained, const double* weights, mrf_crf** trained) {
  return make(trained, "trained", [&] {
    Field field = *required(untrained, "untrained").value;
    std::ranges::copy(c_array(weights, field.weights.size(), "weights"), field.weights.begin());
    if (!std::ranges::all_of(field.weights, [](double weight) { return std::abs(weight) <= 1e100; }))
      fail(MRF_INVALID, "a weight is out of range");
    return mrf_crf{std::make_shared<const Field>(field.pruned())};
  });
}

MRF_API mrf_status mrf_crf_census_to_bytes(const mrf_crf_census* census,
                                           void (*take)(void* data, const char* bytes, size_t length), void* data) {
  return hand_over(census, take, data);
}

MRF_API mrf_status mrf_crf_data_to_bytes(const mrf_crf_data* inputs,
                                         void (*take)(void* data, const char* bytes, size_t length), void* data) {
  return hand_over(inputs, take, data);
}

MRF_API mrf_status mrf_crf_census_from_bytes(const char* bytes, size_t length, mrf_crf_census** census) {
  return make(census, "census", [&] {
    mrf_crf_census read{Census(Schema(MRF_CRF_SEQUENCE, {}))};
    deserialise({c_array(bytes, length, "bytes").data(), length}, read);
    return read;
  });
}

MRF_API mrf_status mrf_crf_data_from_bytes(const char* bytes, size_t length, mrf_crf_data** inputs) {
  return make(inputs, "inputs", [&] {
    mrf_crf_data read(Schema(MRF_CRF_SEQUENCE, {}));
    deserialise({c_array(bytes, length, "bytes").data(), length}, read);
    return read;
  });
}

}  // namespace mrf::runtime::crf
