#include "host/python/binding/batch.h"
#include "host/python/binding/call.h"
#include "host/python/binding/xla.h"

namespace mrf::python {
namespace {

using States = Array<const int32_t>;

// A Request that owns its log-tables.
struct OwnedRequest {
  OwnedRequest(mrf_outputs outputs, const std::optional<States>& evidence,
               const std::optional<Array<const double>>& tables, const std::vector<uint32_t>& joint,
               uint32_t best_count, const std::vector<uint32_t>& maximised, uint64_t sample_count, uint64_t seed,
               const std::optional<States>& start)
      : request{.outputs = outputs, .best_count = best_count, .maximised = maximised} {
    if (evidence) request.evidence = vector_of(*evidence);
    if (tables) request.log_tables = log_tables = vector_of(*tables);
    if (!joint.empty()) request.joints = {joint};
    if (start) request.start = vector_of(*start);
    request.sample_count = sample_count;
    request.seed = seed;
  }
  OwnedRequest(const OwnedRequest&) = delete;

  Request watched_by(Call& call) const {
    Request watched = request;
    watched.monitor = call.monitor();
    return watched;
  }

  std::vector<double> log_tables;
  Request request;
};

// A pickled Result stores these parts, so their keys and layouts must stay.
nb::dict describe_result(const Result& result) {
  const mrf_answer& answer = result.answer();
  const Graph graph = result.model().graph();
  nb::dict parts;
  parts["backend"] = result.backend();
  parts["quality"] = quality_name(answer.quality);
  parts["warnings"] = result.warnings();
  parts["diagnostics"] = result.diagnostics();
  if (result.has(MRF_LOG_Z)) parts["log_z"] = answer.log_z;
  if (result.has(MRF_LOG_Z_ERROR)) parts["log_z_error"] = answer.log_z_error;
  if (result.has(MRF_LOG_Z_LOWER_BOUND)) parts["log_z_lower_bound"] = answer.log_z_lower_bound;
  if (result.has(MRF_LOG_Z_UPPER_BOUND)) parts["log_z_upper_bound"] = answer.log_z_upper_bound;
  if (result.has(MRF_BEST_UPPER_BOUND)) parts["log_measure_upper_bound"] = answer.best_upper_bound;
  if (result.has(MRF_MARGINALS)) parts["marginals"] = to_numpy(answer.marginals, graph.state_total());
  if (result.has(MRF_MARGINAL_ERRORS)) parts["standard_errors"] = to_numpy(answer.marginal_errors, graph.state_total());
  if (result.has(MRF_COUNTS)) parts["counts"] = to_numpy(result.counts());
  if (result.has(MRF_JOINTS)) parts["joint"] = to_numpy(result.joint());
  if (result.has(MRF_SAMPLES))
    parts["samples"] = to_numpy(answer.samples, result.sample_count() * graph.variable_count);
  if (result.has(MRF_BEST)) {
    parts["best"] = to_numpy(answer.best, size_t{answer.best_count} * graph.variable_count);
    parts["log_measures"] = to_numpy(answer.best_log_measures, answer.best_count);
  }
  return parts;
}

// Queries into one `stream` go on with the same chains.
nb::dict run_query(const SharedSession& session, const OwnedRequest& owned, Result* stream, nb::handle progress) {
  Call call(progress);
  Request request = owned.watched_by(call);
  request.continues = stream != nullptr;
  if (stream == nullptr) return describe_result(call.run([&] { return session.run(request); }));
  return describe_result(*call.run([&] {
    session.run(request, *stream);
    return stream;
  }));
}

nb::dict estimate_query(const SharedSession& session, const OwnedRequest& owned) {
  Call call;
  const mrf_estimate cost = call.run([&] { return session.estimate(owned.watched_by(call)); });
  nb::dict parts;
  parts["kind"] = cost.kind == MRF_KIND_EXACT        ? "exact"
                  : cost.kind == MRF_KIND_STOCHASTIC ? "stochastic"
                                                     : "approximate";
  parts["seconds"] = cost.seconds;
  parts["bytes"] = cost.program_bytes + cost.state_bytes;
  return parts;
}

void use_backend(SharedSession& session, const BackendOptions& options) {
  Call call;
  const Monitor monitor = call.monitor();
  call.run([&] { session.use(options, monitor); });
}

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

void check_backend(const SharedSession& session, const States& evidence) {
  Batch({}).check(items_of(evidence), session.model().graph().variable_count);
  with_log_partition(session, false, [&](auto function, const auto&) { function.check_backend(evidence.data()); });
}

void evaluate_batch(const SharedSession& session, bool allow_approximate, const Array<const double>& log_tables,
                    const States& evidence, const Array<double>& log_z, const Array<double>& counts) {
  with_log_partition(session, allow_approximate, [&](auto function, const auto& cancelled) {
    BatchedLogPartition(std::move(function), items_of(log_tables), items_of(evidence), false, cancelled)
        .evaluate(items_of(log_z), items_of(counts));
  });
}

void draw_batch(const SharedSession& session, bool allow_approximate, const Array<const double>& log_tables,
                const States& evidence, const Array<const uint32_t>& seeds, const Array<int32_t>& samples) {
  with_log_partition(session, allow_approximate, [&](auto function, const auto& cancelled) {
    BatchedLogPartition(std::move(function), items_of(log_tables), items_of(evidence), true, cancelled)
        .draw(items_of(seeds), items_of(samples));
  });
}

}  // namespace

void bind_session(nb::module_& module) {
  using namespace nb::literals;
  using Numbers = std::vector<uint32_t>;

  nb::class_<OwnedRequest>(module, "Request")
      .def(nb::init<mrf_outputs, std::optional<States>, std::optional<Array<const double>>, Numbers, uint32_t, Numbers,
                    uint64_t, uint64_t, std::optional<States>>(),
           "outputs"_a, "evidence"_a = nb::none(), "log_tables"_a = nb::none(), "joint"_a = nb::tuple(),
           "best_count"_a = 1, "maximised"_a = nb::tuple(), "sample_count"_a = 0, "seed"_a = 0, "start"_a = nb::none());
  nb::class_<Result>(module, "Stream").def(nb::init<>());

  nb::class_<SharedSession>(module, "Session")
      .def("use", use_backend)
      .def("run", run_query, "request"_a, "stream"_a.none(), "progress"_a.none())
      .def("estimate", estimate_query)
      .def("check_backend", check_backend)
      .def("evaluate", evaluate_batch)
      .def("draw", draw_batch)
      .def("keep_for_xla", keep_for_xla);

  module.attr("xla_evaluate") = nb::capsule(xla_evaluate_handler());
  module.attr("xla_draw") = nb::capsule(xla_draw_handler());
  module.attr("LOG_Z") = int{MRF_LOG_Z};
  module.attr("MARGINALS") = int{MRF_MARGINALS};
  module.attr("COUNTS") = int{MRF_COUNTS};
  module.attr("BEST") = int{MRF_BEST};
  module.attr("SAMPLES") = int{MRF_SAMPLES};
  module.attr("MAX_TABLE_SIZE") = int{MRF_MAX_TABLE_SIZE};
  module.attr("MAX_LOG_VALUE") = int{MRF_MAX_LOG_VALUE};
}

}  // namespace mrf::python
