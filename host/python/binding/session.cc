#include "host/python/binding/answer.h"
#include "host/python/binding/batch.h"
#include "host/python/binding/call.h"
#include "host/python/binding/dict_writer.h"
#include "host/python/binding/names.h"
#include "host/python/binding/xla.h"
#include "host/reports/answer.h"

namespace mrf::python {
namespace {

using States = Array<const int32_t>;

// From None, a dict of names, or an array of states.
Assignment assignment_of(const Model& model, nb::handle states) {
  if (states.is_none()) return {};
  return PyDict_CheckExact(states.ptr()) ? observed_states(model, states) : vector_of(nb::cast<States>(states));
}

// A Request that owns its log-tables.
struct OwnedRequest {
  OwnedRequest(const Model& model, mrf_outputs outputs, nb::handle evidence,
               const std::optional<Array<const double>>& tables, const Names& joint, uint32_t best_count,
               const Names& maximised, uint64_t sample_count, uint64_t seed, nb::handle start)
      : request{.outputs = outputs, .evidence = assignment_of(model, evidence), .best_count = best_count} {
    if (tables) request.log_tables = log_tables = vector_of(*tables);
    if (!joint.empty()) request.joints = {model.variables(joint)};
    request.maximised = model.variables(maximised);
    request.start = assignment_of(model, start);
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

void issue_warnings(const Result& result) {
  const Names sentences = result.warnings();
  if (sentences.empty()) return;
  nb::list texts;
  for (const std::string& sentence : sentences) texts.append(to_text(sentence));
  nb::module_::import_("mrfkit._errors").attr("warn_of")(texts);
}

Answer run_query(const SharedSession& session, const OwnedRequest& owned, nb::handle progress) {
  Call call(progress);
  const Request request = owned.watched_by(call);
  Result result = call.run([&] { return session.run(request); });
  issue_warnings(result);
  // Without `maximised`, an assignment is listed in the model's order.
  return {{.joints = request.joints, .best_count = request.best_count}, std::move(result)};
}

// The rows, end to end. Those of one `stream` go on with the same chains.
nb::object next_samples(const SharedSession& session, const OwnedRequest& owned, Result& stream, nb::handle progress) {
  Call call(progress);
  Request request = owned.watched_by(call);
  request.continues = true;
  call.run([&] { session.run(request, stream); });
  issue_warnings(stream);
  return to_numpy(stream.answer().samples, stream.sample_count() * session.model().graph().variable_count);
}

nb::dict estimate_query(const SharedSession& session, const OwnedRequest& owned) {
  Call call;
  DictWriter out;
  reports::write_estimate(call.run([&] { return session.estimate(owned.watched_by(call)); }), out);
  return out.dict();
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

  nb::class_<OwnedRequest>(module, "Request")
      .def(nb::init<const Model&, mrf_outputs, nb::handle, std::optional<Array<const double>>, const Names&, uint32_t,
                    const Names&, uint64_t, uint64_t, nb::handle>(),
           "model"_a, "outputs"_a, "evidence"_a = nb::none(), "log_tables"_a = nb::none(), "joint"_a = nb::tuple(),
           "best_count"_a = 1, "maximised"_a = nb::tuple(), "sample_count"_a = 0, "seed"_a = 0, "start"_a = nb::none());
  nb::class_<Result>(module, "Stream").def(nb::init<>());

  nb::class_<SharedSession>(module, "Session")
      .def("use", use_backend)
      .def("run", run_query, "request"_a, "progress"_a.none())
      .def("next_samples", next_samples, "request"_a, "stream"_a, "progress"_a.none())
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
