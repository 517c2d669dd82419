// The calls that LogPartition and the frameworks make, on a session or on padded chains.
#include "host/python/binding/batch.h"
#include "host/python/binding/call.h"
#include "host/python/binding/chains.h"
#include "host/python/binding/xla.h"

namespace mrf::python {
namespace {

using Numbers = Array<const double>;
using Observed = Array<const int32_t>;

// It stands where a session would.
struct Chains {
  bool are_normalised;
};

template <class T>
Items<T> items_of(const Array<T>& array) {
  if (array.ndim() == 0) throw Error(MRF_INVALID, "an array has no axis");
  return {array.data(), {array.shape_ptr(), array.ndim()}};
}

// Calls body(a BatchedLogPartition, whether the call is cancelled).
template <class Source, class Body>
void with_batch(const Source& source, bool allow_approximate, const Numbers& log_tables, const Observed& evidence,
                bool strict, const Body& body) {
  Call call;
  const Monitor monitor = call.monitor();
  const mrf_monitor watching = c_monitor(monitor);
  const auto function = [&] {
    if constexpr (std::is_same_v<Source, Chains>) {
      return ChainLogPartition(items_of(evidence).length(), items_of(log_tables).length(), source.are_normalised);
    } else {
      return mrfkit::LogPartition(source.get(), allow_approximate, &watching);
    }
  };
  call.run([&] {
    body(BatchedLogPartition(function(), items_of(log_tables), items_of(evidence), strict), monitor.cancelled);
  });
}

void check_backend(const SharedSession& session, const Observed& evidence) {
  Batch({}).check(items_of(evidence), session.model().graph().variable_count);
  Call call;
  const Monitor monitor = call.monitor();
  const mrf_monitor watching = c_monitor(monitor);
  call.run([&] { mrfkit::LogPartition(session.get(), false, &watching).check_backend(evidence.data()); });
}

template <class Source>
void evaluate_batch(const Source& source, bool allow_approximate, const Numbers& log_tables, const Observed& evidence,
                    const std::optional<Numbers>& weights, const Array<double>& log_z, const Array<double>& counts) {
  with_batch(source, allow_approximate, log_tables, evidence, false, [&](auto batch, const auto& /*cancelled*/) {
    batch.evaluate(items_of(log_z), items_of(counts), weights ? std::optional(items_of(*weights)) : std::nullopt);
  });
}

template <class Source>
void reweigh_batch(const Source& source, bool allow_approximate, const Numbers& log_tables, const Observed& evidence,
                   const Numbers& weights, const Numbers& sums, const Array<double>& counts) {
  with_batch(source, allow_approximate, log_tables, evidence, false, [&](auto batch, const auto& /*cancelled*/) {
    batch.reweigh(items_of(weights), items_of(sums), items_of(counts));
  });
}

template <class Source>
void multiply_batch(const Source& source, bool allow_approximate, const Numbers& log_tables, const Observed& evidence,
                    const Numbers& weights, const Numbers& directions, const Array<double>& products) {
  with_batch(source, allow_approximate, log_tables, evidence, false, [&](auto batch, const auto& /*cancelled*/) {
    batch.hessian_product(items_of(weights), items_of(directions), items_of(products));
  });
}

void draw_batch(const SharedSession& session, bool allow_approximate, const Numbers& log_tables,
                const Observed& evidence, const Array<const uint32_t>& seeds, const Array<int32_t>& samples) {
  with_batch(session, allow_approximate, log_tables, evidence, true,
             [&](auto batch, const auto& cancelled) { batch.draw(items_of(seeds), items_of(samples), cancelled); });
}

void decode_batch(const Chains& chains, const Numbers& log_tables, const Observed& evidence,
                  const Array<int32_t>& best) {
  with_batch(chains, false, log_tables, evidence, false,
             [&](auto batch, const auto& /*cancelled*/) { batch.find_best(items_of(best)); });
}

template <class Source>
nb::class_<Source> with_derivatives(nb::class_<Source> type) {
  using namespace nb::literals;
  return type
      .def("evaluate", evaluate_batch<Source>, "approximate"_a, "tables"_a, "states"_a, "weights"_a.none(), "log_z"_a,
           "counts"_a)
      .def("reweigh", reweigh_batch<Source>)
      .def("hessian_product", multiply_batch<Source>);
}

}  // namespace

void bind_log_partition(nb::module_& module, nb::class_<SharedSession>& sessions) {
  with_derivatives(sessions)
      .def("check_backend", check_backend)
      .def("draw", draw_batch)
      .def("number_for_xla", number_for_xla);
  with_derivatives(nb::class_<Chains>(module, "Chains"))
      .def(nb::init<bool>())
      .def("decode", decode_batch)
      .def("number_for_xla", [](const Chains& /*chains*/) { return kChainsNumber; });
  module.attr("SKIPPED") = kSkipped;

  nb::dict targets;
  for (const auto& [name, address] : xla_targets()) targets[name] = nb::capsule(address);
  module.attr("xla_targets") = targets;
}

}  // namespace mrf::python
