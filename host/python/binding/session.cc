#include "host/python/binding/answer.h"
#include "host/python/binding/call.h"
#include "host/python/binding/dict_writer.h"
#include "host/python/binding/names.h"
#include "host/reports/answer.h"

namespace mrf::python {
namespace {

using States = Array<const int32_t>;
using NamedLikelihoods = std::vector<std::pair<std::string, Array<const double>>>;

std::vector<Likelihood> likelihoods_of(const Model& model, const NamedLikelihoods& given) {
  std::vector<Likelihood> likelihoods;
  for (const auto& [name, values] : given) likelihoods.push_back({model.variable(name), vector_of(values)});
  return likelihoods;
}

// From None, a dict of names, or an array of states.
Assignment assignment_of(const Model& model, nb::handle states) {
  if (states.is_none()) return {};
  return PyDict_CheckExact(states.ptr()) ? observed_states(model, states) : vector_of(nb::cast<States>(states));
}

// A Request that owns its log-tables.
struct OwnedRequest {
  OwnedRequest(const Model& model, mrf_outputs outputs, nb::handle evidence,
               const std::optional<Array<const double>>& tables, const Names& joint, uint32_t best_count,
               const Names& maximised, uint64_t sample_count, uint64_t seed, nb::handle start,
               const NamedLikelihoods& likelihoods)
      : request{.outputs = outputs, .evidence = assignment_of(model, evidence), .best_count = best_count} {
    if (tables) request.log_tables = log_tables = vector_of(*tables);
    if (!joint.empty()) request.joints = {model.variables(joint)};
    request.maximised = model.variables(maximised);
    request.start = assignment_of(model, start);
    request.sample_count = sample_count;
    request.seed = seed;
    request.likelihoods = likelihoods_of(model, likelihoods);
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

void issue_warnings(const AnyResult& result) {
  const Names sentences = result.warnings();
  if (sentences.empty()) return;
  nb::list texts;
  for (const std::string& sentence : sentences) texts.append(to_text(sentence));
  nb::module_::import_("mrfkit._errors").attr("warn_of")(texts);
}

Answer run_query(const SharedSession& session, const OwnedRequest& owned, nb::handle progress) {
  Call call(progress);
  const Request request = owned.watched_by(call);
  nb::object interrupt;
  Result result = call.run_past_interrupt([&] { return session.run(request); }, interrupt);
  // Ctrl-C is how one ends a search and takes its best. Any other query is abandoned.
  if (!interrupt.is_none() && (request.outputs != MRF_BEST || result.quality() != MRF_UNCONVERGED)) {
    PyErr_SetObject(PyExc_KeyboardInterrupt, interrupt.ptr());
    throw nb::python_error();
  }
  issue_warnings(result);
  // Without `maximised`, an assignment is listed in the model's order.
  return {{.joints = request.joints, .best_count = request.best_count}, std::move(result)};
}

// Each array has a row for each row. They lie in the result, which lives for as long as any of them.
nb::dict infer_many(const SharedSession& session, mrf_outputs outputs, const States& rows, const Names& query,
                    const NamedLikelihoods& likelihoods, uint64_t seed, bool allow_impossible, nb::handle progress) {
  const Model& model = session.model();
  Call call(progress);
  const BatchRequest request = {.outputs = outputs,
                                .row_count = rows.shape(0),
                                .evidence = span_of(rows),
                                .likelihoods = likelihoods_of(model, likelihoods),
                                .queried = model.variables(query),
                                .maximised = model.variables(query),
                                .seed = seed,
                                .allows_impossible = allow_impossible,
                                .monitor = call.monitor()};
  const auto* result = new BatchResult(call.run([&] { return session.infer_many(request); }));
  const nb::capsule owner(result, [](void* kept) noexcept { delete static_cast<BatchResult*>(kept); });
  issue_warnings(*result);
  DictWriter out;
  reports::write_batch_notes(*result, out);
  const mrf_batch_answer& answer = result->answer();
  const auto share = [&]<class T>(const char* key, mrf_outputs output, T* values, size_t width) {
    if (result->has(output))
      out.dict()[key] = nb::ndarray<nb::numpy, T>(values, {request.row_count, width}, owner).cast();
  };
  share("statuses", 0, answer.statuses, 1);
  share("log_z", MRF_LOG_Z, answer.log_z, 1);
  share("marginals", MRF_MARGINALS, answer.marginals, result->marginal_total());
  share("assignments", MRF_BEST, answer.best, model.graph().variable_count);
  share("log_measures", MRF_BEST, answer.best_log_measures, 1);
  return out.dict();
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

}  // namespace

void bind_session(nb::module_& module) {
  using namespace nb::literals;

  nb::class_<OwnedRequest>(module, "Request")
      .def(nb::init<const Model&, mrf_outputs, nb::handle, std::optional<Array<const double>>, const Names&, uint32_t,
                    const Names&, uint64_t, uint64_t, nb::handle, const NamedLikelihoods&>(),
           "model"_a, "outputs"_a, "evidence"_a = nb::none(), "log_tables"_a = nb::none(), "joint"_a = nb::tuple(),
           "best_count"_a = 1, "maximised"_a = nb::tuple(), "sample_count"_a = 0, "seed"_a = 0, "start"_a = nb::none(),
           "likelihoods"_a = nb::tuple());
  nb::class_<Result>(module, "Stream").def(nb::init<>());

  nb::class_<SharedSession> sessions(module, "Session");
  sessions.def("use", use_backend)
      .def("run", run_query, "request"_a, "progress"_a.none())
      .def("infer_many", infer_many, "outputs"_a, "rows"_a, "query"_a, "likelihoods"_a, "seed"_a, "allow_impossible"_a,
           "progress"_a.none())
      .def("next_samples", next_samples, "request"_a, "stream"_a, "progress"_a.none())
      .def("estimate", estimate_query);
  bind_log_partition(module, sessions);

  module.attr("LOG_Z") = int{MRF_LOG_Z};
  module.attr("MARGINALS") = int{MRF_MARGINALS};
  module.attr("COUNTS") = int{MRF_COUNTS};
  module.attr("BEST") = int{MRF_BEST};
  module.attr("SAMPLES") = int{MRF_SAMPLES};
  module.attr("MAX_TABLE_SIZE") = int{MRF_MAX_TABLE_SIZE};
  module.attr("MAX_LOG_VALUE") = int{MRF_MAX_LOG_VALUE};
  module.attr("MAX_DIRECTION") = MRF_MAX_DIRECTION;
}

}  // namespace mrf::python
