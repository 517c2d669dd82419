// The training loop on an objective that Python computes, for mrfkit.dask.
#include "host/python/binding/shard.h"
#include "mrf/crf.hpp"

namespace mrf::python {
namespace {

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

}  // namespace

void bind_objective(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Objective>(module, "Objective")
      .def(nb::init<nb::object, uint32_t, std::string, double, double, uint64_t>());
  module.def("fit_objective", fit_objective, "host"_a, "model"_a, "objective"_a, "row_count"_a, "options"_a,
             "training"_a, "progress"_a.none(), "on_iteration"_a.none());
  module.def("train_crf_on_objective", train_crf_on_objective, "host"_a, "untrained"_a, "objective"_a, "start"_a.none(),
             "training"_a, "progress"_a.none(), "on_iteration"_a.none());
}

}  // namespace mrf::python
