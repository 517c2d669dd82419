// The counts from which all shards agree on their weights, for mrfkit.dask.
#include "core/training/named_structures.h"
#include "host/python/binding/shard.h"
#include "mrf/crf.hpp"

namespace mrf::python {
namespace {

struct Census {
  Handle<mrf_crf_census, mrf_crf_census_free> handle;
};

Crf choose_weights(const Census& census, const Host& host, bool all_pairs, bool seen_transitions_only,
                   uint64_t min_count, double min_frequency, const std::string& structure,
                   const std::optional<Crf>& warm_start, const TrainingOptions& training) {
  const CrfOptions options = {training, all_pairs,  min_count,     structure,
                              nullptr,  warm_start, min_frequency, seen_transitions_only};
  const CTrainingOptions c_training(training);
  const mrf_crf_options given = c_crf_options(options, c_training);
  return Crf::adopt(made<mrf_crf*>(mrf_crf_choose_weights, host.get(), census.handle.get(), &given));
}

size_t pair_count_total(const Model& model) {
  const size_t total = core::pair_count_total({model.graph().cardinalities, model.graph().variable_count});
  if (total <= MRF_MAX_STRUCTURE_ENTRIES) return total;
  throw Error(MRF_TOO_LARGE, "the pairs of these columns have too many counts to sum; use a chain or a Model");
}

nb::object count_pairs(const Host& host, const Model& model, const Rows& rows) {
  std::vector<double> counts(pair_count_total(model));
  const mrf_rows given = c_rows(rows, model);
  Call().run([&] { check(mrf_count_pairs(host.get(), model.get(), &given, counts.data())); });
  return to_numpy(counts);
}

}  // namespace

void bind_census(nb::module_& module) {
  using namespace nb::literals;
  const auto adopt = [](Census* place, mrf_crf_census* census) {
    new (place) Census{decltype(Census::handle)(census)};
  };
  nb::class_<Census>(module, "Census")
      .def(
          "__init__",
          [=](Census* place, const CrfData& data) {
            adopt(place, made<mrf_crf_census*>(mrf_crf_census_new, data.get()));
          },
          Unlocked())
      .def(
          "__init__",
          [=](Census* place, const Census& first, const Census& second) {
            adopt(place, made<mrf_crf_census*>(mrf_crf_census_merge, first.handle.get(), second.handle.get()));
          },
          Unlocked())
      .def("__getstate__",
           [](const Census& census) { return to_bytes(bytes_from(mrf_crf_census_to_bytes, census.handle.get())); })
      .def("__setstate__",
           [=](Census* place, const nb::bytes& bytes) {
             adopt(place, made<mrf_crf_census*>(mrf_crf_census_from_bytes, bytes.c_str(), bytes.size()));
           })
      .def("choose_weights", choose_weights, "host"_a, "all_pairs"_a, "seen_transitions_only"_a, "min_count"_a,
           "min_frequency"_a, "structure"_a, "warm_start"_a.none(), "training"_a, Unlocked());
  module.def("crf_weights",
             [](const Crf& model) { return to_numpy(mrf_crf_weights(model.get()), model.weight_count()); });
  module.def("count_pairs", count_pairs);
  module.def(
      "named_structure",
      [](const Model& model, const std::string& name, const std::optional<Numbers>& counts) {
        return Model::adopt(made<mrf_model*>(mrf_named_structure, model.get(), name.c_str(),
                                             counts ? data_of(counts, pair_count_total(model)) : nullptr));
      },
      "model"_a, "name"_a, "pair_counts"_a.none());
}

}  // namespace mrf::python
