// The two halves of training, for mrfkit.dask.
#include "mrf/shard.h"

#include "core/training/structure.h"
#include "host/python/binding/training.h"
#include "mrf/crf.hpp"

namespace mrf::python {
namespace {

using Numbers = Array<const double>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

template <class T>
nb::object copy_or_none(const T* values, size_t count) {
  return values != nullptr ? to_numpy(values, count) : nb::none();
}

template <class T>
T* data_of(const std::optional<Array<T>>& array, size_t count) {
  if (array && array->size() != count) throw Error(MRF_INVALID, "an array has the wrong length for the shard");
  return array ? array->data() : nullptr;
}

size_t triangle_size(size_t rows) { return rows * (rows + 1) / 2; }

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

  Handle<mrf_shard, mrf_shard_free> handle;
};

struct Census {
  Handle<mrf_crf_census, mrf_crf_census_free> handle;
};

// `sum(weights, held_out, block)` gives the loss, its quality, and a dict with any of the arrays of mrf_sums. With no
// weights it is asked for the squares.
struct Objective {
  nb::object sum;
  uint32_t weight_count;
  std::string method;
  double row_weight;
  double held_out_row_weight;
  uint64_t fingerprint;
};

// An exception in Python stops the job, and the call raises it at the end.
class CalledObjective : public mrf_objective {
 public:
  CalledObjective(const Objective& given, Call& call, bool is_conditional, const double* first)
      : mrf_objective{sizeof(mrf_objective),
                      given.weight_count,
                      ask,
                      this,
                      given.method.c_str(),
                      is_conditional ? 1 : 0,
                      given.row_weight,
                      given.held_out_row_weight,
                      first,
                      given.fingerprint},
        given_(given),
        call_(call) {}
  CalledObjective(const CalledObjective&) = delete;

 private:
  static mrf_status ask(void* data, const double* weights, mrf_sums* sums) {
    const auto& self = *static_cast<CalledObjective*>(data);
    const size_t count = self.weight_count;
    mrf_status status = MRF_STOPPED;
    self.call_.call_back([&] {
      const nb::object answer = self.given_.sum(copy_or_none(weights, count), sums->held_out != 0,
                                                copy_or_none(sums->block, sums->block_size));
      sums->loss = nb::cast<double>(answer[0]);
      sums->quality = nb::cast<mrf_quality>(answer[1]);
      const auto fill = [arrays = nb::cast<nb::dict>(answer[2])](const char* name, double* room, size_t length) {
        if (room != nullptr) std::copy_n(data_of(std::optional(nb::cast<Numbers>(arrays[name])), length), length, room);
      };
      fill("gradient", sums->gradient, count);
      fill("squares", sums->squares, count);
      fill("largest", sums->largest, count);
      fill("products", sums->products, triangle_size(sums->block_size));
      status = MRF_OK;
    });
    return status;
  }

  const Objective& given_;
  Call& call_;
};

nb::tuple fit_objective(const Host& host, const Model& model, const Objective& objective, uint64_t row_count,
                        FitOptions options, const TrainingOptions& training, nb::handle progress,
                        nb::handle on_iteration) {
  Call call(progress);
  const CalledObjective called(objective, call, false, nullptr);
  options.objective = &called;
  return run_fit(call, host, model, {}, row_count, std::move(options), training, on_iteration);
}

nb::tuple train_crf_on_objective(const Host& host, const Crf& untrained, const Objective& objective,
                                 const std::optional<Numbers>& start, const TrainingOptions& training,
                                 nb::handle progress, nb::handle on_iteration) {
  Call call(progress);
  const CalledObjective called(objective, call, true, data_of(start, objective.weight_count));
  const TrainingOptions watched = watched_by(call, training, on_iteration);
  nb::object interrupt;
  const auto train = [&] {
    std::vector<double> weights(std::max<size_t>(objective.weight_count, untrained.weight_count()));
    const TrainingReport report(
        made<mrf_training_report*>(mrf_minimise, host.get(), &called, CTrainingOptions(watched).get(), weights.data()));
    return TrainedCrf{Crf::adopt(made<mrf_crf*>(mrf_crf_with_weights, untrained.get(), weights.data())), report};
  };
  const TrainedCrf trained = call.run_past_interrupt(train, interrupt);
  return nb::make_tuple(trained.model, describe_report(trained.report, training), interrupt);
}

Crf choose_weights(const Census& census, const Host& host, bool all_pairs, bool all_transitions, uint64_t min_count,
                   double min_frequency, const std::string& structure, const std::optional<Crf>& warm_start,
                   const TrainingOptions& training) {
  const CrfOptions options = {training, all_pairs,  min_count,       structure,
                              nullptr,  warm_start, all_transitions, min_frequency};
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
      .def("choose_weights", choose_weights, "host"_a, "all_pairs"_a, "all_transitions"_a, "min_count"_a,
           "min_frequency"_a, "structure"_a, "warm_start"_a.none(), "training"_a, Unlocked());
}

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
      .def(
          "train",
          [](const Shard& shard, Training training, const Array<double>& weights) {
            check(mrf_shard_train(shard.handle.get(), CTrainingOptions(training).get(),
                                  data_of(std::optional(weights), shard.facts().weight_count)));
          },
          Unlocked());
  nb::class_<Objective>(module, "Objective")
      .def(nb::init<nb::object, uint32_t, std::string, double, double, uint64_t>());
  bind_census(module);
  module.def("fit_objective", fit_objective, "host"_a, "model"_a, "objective"_a, "row_count"_a, "options"_a,
             "training"_a, "progress"_a.none(), "on_iteration"_a.none());
  module.def("train_crf_on_objective", train_crf_on_objective, "host"_a, "untrained"_a, "objective"_a, "start"_a.none(),
             "training"_a, "progress"_a.none(), "on_iteration"_a.none());
  module.def("crf_weights",
             [](const Crf& model) { return to_numpy(mrf_crf_weights(model.get()), model.weight_count()); });
  module.def("count_pairs", count_pairs);
  module.def(
      "named_structure",
      [](const Model& model, Text name, const std::optional<Numbers>& counts) {
        return Model::adopt(made<mrf_model*>(mrf_named_structure, model.get(), name.c_str(),
                                             counts ? data_of(counts, pair_count_total(model)) : nullptr));
      },
      "model"_a, "name"_a, "pair_counts"_a.none());
}

}  // namespace mrf::python
