#include "host/runtime/arguments.h"
#include "host/runtime/session/request.h"
#include "host/runtime/session/session.h"

struct mrf_session : mrf::runtime::Session {
  using Session::Session;
};

namespace mrf::runtime {
namespace {

// After a failure the result is empty.
template <class Body>
mrf_status fill(mrf_result* result, const Body& body) {
  const mrf_status status = guard(body);
  if (status != MRF_OK && result != nullptr) result->clear();
  return status;
}

}  // namespace

MRF_API mrf_status mrf_session_open(const mrf_host* host, const mrf_model* model, const mrf_backend_options* options,
                                    mrf_session** session) {
  return make(session, "session", [&] {
    return mrf_session(required(host, "host").value, required(model, "model"),
                       c_options(options, "mrf_backend_options"));
  });
}

MRF_API void mrf_session_free(mrf_session* session) { delete session; }

MRF_API const mrf_model* mrf_session_model(const mrf_session* session) { return &session->model(); }

MRF_API uint64_t mrf_session_worker_bytes(const mrf_session* session) {
  return session->backend().current()->backend.worker_bytes();
}

MRF_API mrf_status mrf_session_use(mrf_session* session, const mrf_backend_options* options,
                                   const mrf_monitor* monitor) {
  return guard([&] { required(session, "session").backend().use(c_options(options, "mrf_backend_options"), monitor); });
}

MRF_API mrf_status mrf_session_budget(const mrf_session* session, mrf_backend_options* options) {
  return guard([&] {
    write_sized(required(session, "session").backend().current()->backend.budget().given,
                &required(options, "options"));
  });
}

MRF_API mrf_status mrf_session_run(mrf_session* session, const mrf_request* request, mrf_result* result) {
  return fill(result, [&] {
    required(session, "session").run(checked_request(request, session->model()), required(result, "result"));
  });
}

MRF_API mrf_status mrf_session_infer_many(mrf_session* session, const mrf_batch_request* request, mrf_result* result) {
  return fill(result, [&] {
    required(session, "session").infer_many(checked_request(request, session->model()), required(result, "result"));
  });
}

MRF_API mrf_status mrf_session_estimate(mrf_session* session, const mrf_request* request, mrf_estimate* estimate) {
  return guard([&] {
    write_sized(required(session, "session").estimate(checked_request(request, session->model())),
                &required(estimate, "estimate"));
  });
}

}  // namespace mrf::runtime
