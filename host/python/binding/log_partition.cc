// The methods of a session that LogPartition and the frameworks use.
#include "host/python/binding/batch.h"
#include "host/python/binding/call.h"
#include "host/python/binding/xla.h"

namespace mrf::python {
namespace {

template <class T>
Items<T> items_of(const Array<T>& array) {
  return {array.data(), {array.shape_ptr(), array.ndim()}};
}

template <class Body>
void with_log_partition(const SharedSession& session, bool allow_approximate, const Body& body) {
  Call call;
  const Monitor monitor = call.monitor();
  const mrf_monitor watching = c_monitor(monitor);
  call.run([&] { body(mrfkit::LogPartition(session.get(), allow_approximate, &watching), monitor.cancelled); });
}

void check_backend(const SharedSession& session, const Array<const int32_t>& evidence) {
  Batch({}).check(items_of(evidence), session.model().graph().variable_count);
  with_log_partition(session, false, [&](auto function, const auto&) { function.check_backend(evidence.data()); });
}

using Numbers = Array<const double>;

void evaluate_batch(const SharedSession& session, bool allow_approximate, const Numbers& log_tables,
                    const Array<const int32_t>& evidence, const std::optional<Numbers>& weights,
                    const Array<double>& log_z, const Array<double>& counts) {
  with_log_partition(session, allow_approximate, [&](auto function, const auto& /*cancelled*/) {
    BatchedLogPartition(std::move(function), items_of(log_tables), items_of(evidence), false)
        .evaluate(items_of(log_z), items_of(counts), weights ? std::optional(items_of(*weights)) : std::nullopt);
  });
}

void reweigh_batch(const SharedSession& session, bool allow_approximate, const Numbers& log_tables,
                   const Array<const int32_t>& evidence, const Numbers& weights, const Numbers& sums,
                   const Array<double>& counts) {
  with_log_partition(session, allow_approximate, [&](auto function, const auto& /*cancelled*/) {
    BatchedLogPartition(std::move(function), items_of(log_tables), items_of(evidence), false)
        .reweigh(items_of(weights), items_of(sums), items_of(counts));
  });
}

void multiply_batch(const SharedSession& session, bool allow_approximate, const Numbers& log_tables,
                    const Array<const int32_t>& evidence, const Numbers& weights, const Numbers& directions,
                    const Array<double>& products) {
  with_log_partition(session, allow_approximate, [&](auto function, const auto& /*cancelled*/) {
    BatchedLogPartition(std::move(function), items_of(log_tables), items_of(evidence), false)
        .hessian_product(items_of(weights), items_of(directions), items_of(products));
  });
}

void draw_batch(const SharedSession& session, bool allow_approximate, const Array<const double>& log_tables,
                const Array<const int32_t>& evidence, const Array<const uint32_t>& seeds,
                const Array<int32_t>& samples) {
  with_log_partition(session, allow_approximate, [&](auto function, const auto& cancelled) {
    BatchedLogPartition(std::move(function), items_of(log_tables), items_of(evidence), true)
        .draw(items_of(seeds), items_of(samples), cancelled);
  });
}

}  // namespace

void bind_log_partition(nb::module_& module, nb::class_<SharedSession>& sessions) {
  using namespace nb::literals;
  sessions.def("check_backend", check_backend)
      .def("evaluate", evaluate_batch, "approximate"_a, "tables"_a, "states"_a, "weights"_a.none(), "log_z"_a,
           "counts"_a)
      .def("reweigh", reweigh_batch)
      .def("hessian_product", multiply_batch)
      .def("draw", draw_batch)
      .def("number_for_xla", number_for_xla);

  nb::dict targets;
  for (const auto& [name, address] : xla_targets()) targets[name] = nb::capsule(address);
  module.attr("xla_targets") = targets;
}

}  // namespace mrf::python
