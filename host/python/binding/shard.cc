// The part of the loss that one partition has, for mrfkit.dask.
#include "host/python/binding/shard.h"

#include "mrf/crf.hpp"

namespace mrf::python {
namespace {

struct Shard {
  template <class Make, class... Arguments>
  Shard(Make make, const Host& host, const TrainingOptions& training, const std::string& method, bool held_out,
        Arguments... arguments) {
    const CTrainingOptions given(training);
    const mrf_shard_options options = {sizeof(mrf_shard_options), given.get(), method.c_str(), held_out ? 1 : 0};
    handle.reset(made<mrf_shard*>(make, host.get(), arguments..., &options));
  }

  const mrf_shard_facts& facts() const { return *mrf_shard_get_facts(handle.get()); }

  std::pair<double, mrf_quality> sum(const std::optional<Numbers>& weights,
                                     const std::optional<Array<double>>& gradient,
                                     const std::optional<Array<double>>& squares,
                                     const std::optional<Array<double>>& largest,
                                     const std::optional<Array<const uint32_t>>& block,
                                     const std::optional<Array<double>>& products) {
    const size_t count = facts().weight_count;
    const uint32_t block_size = block ? block->size() : 0;
    mrf_sums sums = {.size = sizeof(mrf_sums),
                     .gradient = data_of(gradient, count),
                     .squares = data_of(squares, count),
                     .largest = data_of(largest, count),
                     .block = data_of(block, block_size),
                     .block_size = block_size,
                     .products = data_of(products, triangle_size(block_size))};
    check(mrf_shard_sum(handle.get(), data_of(weights, count), &sums));
    return {sums.loss, sums.quality};
  }

  void descend(const Array<double>& weights, const Numbers& penalty_shares, double rate, double l1, double l2,
               uint64_t seed) {
    const size_t count = facts().weight_count;
    const mrf_descent descent = {
        sizeof(mrf_descent), rate, l1, l2, data_of(std::optional(penalty_shares), count), seed};
    check(mrf_shard_descend(handle.get(), &descent, data_of(std::optional(weights), count)));
  }

  Handle<mrf_shard, mrf_shard_free> handle;
};

}  // namespace

void bind_shard(nb::module_& module) {
  using namespace nb::literals;
  using Training = const TrainingOptions&;
  using Text = const std::string&;
  nb::class_<Shard>(module, "Shard")
      .def_static(
          "of_rows",
          [](const Host& host, Training training, Text method, bool held_out, const Model& model, const Rows& rows) {
            const mrf_rows given = c_rows(rows, model);
            return Shard(mrf_shard_of_rows, host, training, method, held_out, model.get(), &given);
          },
          Unlocked())
      .def_static(
          "of_z",
          [](const Host& host, Training training, Text method, bool held_out, const Model& model, double row_weight) {
            return Shard(mrf_shard_of_z, host, training, method, held_out, model.get(), row_weight);
          },
          Unlocked())
      .def_static(
          "of_crf_data",
          [](const Host& host, Training training, Text method, bool held_out, const Crf& model, const CrfData& data) {
            return Shard(mrf_shard_of_crf_data, host, training, method, held_out, model.get(), data.get());
          },
          Unlocked())
      .def("weights", [](const Shard& shard) { return to_numpy(shard.facts().weights, shard.facts().weight_count); })
      .def("row_weight", [](const Shard& shard) { return shard.facts().row_weight; })
      .def("is_exact", [](const Shard& shard) { return shard.facts().kind == MRF_KIND_EXACT; })
      .def("backends", [](Shard& shard) { return std::string(mrf_shard_backends(shard.handle.get())); })
      .def(
          "fingerprint", [](const Shard& shard) { return mrf_shard_fingerprint(shard.handle.get()); }, Unlocked())
      .def("sum", &Shard::sum, "weights"_a = nb::none(), "gradient"_a.noconvert() = nb::none(),
           "squares"_a.noconvert() = nb::none(), "largest"_a.noconvert() = nb::none(), "block"_a = nb::none(),
           "products"_a.noconvert() = nb::none(), Unlocked())
      .def("descend", &Shard::descend, Unlocked());
}

}  // namespace mrf::python
