// A query's way through the host: check the request, lease a state of the right program, run it. And a
// change of backend: rehearse on the new one, then change one pointer.
#include "mrf/session.h"

#include <atomic>

#include "host/runtime/arguments.h"
#include "host/runtime/session/request.h"
#include "host/runtime/session/result.h"
#include "mrf/library.hpp"

namespace mrf::runtime {

class Session : public PluginUser {
 public:
  Session(std::shared_ptr<const Host> host, const mrf_model& model, const mrf_backend_options& options)
      : host_(std::move(host)), model_(model) {
    static std::atomic<uint64_t> opened = 0;
    cache_ = std::make_shared<ProgramCache>(model_, Backend(*host_, options), ++opened);
  }

  const mrf_model& model() const { return model_; }
  uint64_t worker_bytes() const { return current()->backend().worker_bytes(); }

  mrf_backend_options budget() const { return current()->budget().given; }

  void use(const mrf_backend_options& options, const mrf_monitor* monitor) {
    const auto no_reload = host_->delay_reloads();
    change_to(successor(Backend(*host_, options), monitor));
  }

  std::function<void()> prepare_for(const std::shared_ptr<const Plugin>& rebuilt, const mrf_monitor* monitor) override {
    std::optional<Backend> backend = current()->backend().with(rebuilt);
    if (!backend) return [] {};
    return [this, cache = successor(std::move(*backend), monitor)] { change_to(cache); };
  }

  void run(const mrf_request& request, mrf_result& result) const {
    const std::shared_ptr<ProgramCache> cache = current();
    const Call call(*host_, request.monitor, cache->budget().time_limit);
    call.run([&] {
      if (request.continues != 0) return continue_stream(cache, request, call, result);
      result.stream = nullptr;
      answer(ProgramCache::Lease(*cache, request, call.context()), request, false, call, result);
    });
  }

  mrf_estimate estimate(const mrf_request& request) const {
    const std::shared_ptr<ProgramCache> cache = current();
    const Call call(*host_, request.monitor, cache->budget().time_limit);
    return call.run([&] { return cache->estimate(request, call.context()); });
  }

 private:
  std::shared_ptr<ProgramCache> current() const {
    const std::scoped_lock lock(mutex_);
    return cache_;
  }

  // A query holds on to the cache that it began with, so the old one goes when its last query ends.
  void change_to(std::shared_ptr<ProgramCache> cache) {
    const std::scoped_lock lock(mutex_);
    cache_.swap(cache);
  }

  // A cache for the backend, which has shown that it can serve what the present one has.
  std::shared_ptr<ProgramCache> successor(Backend backend, const mrf_monitor* monitor) const {
    const std::shared_ptr<ProgramCache> old = current();
    auto cache = std::make_shared<ProgramCache>(model_, std::move(backend), old->lineage());
    for (const ProgramCache::Precedent& precedent : old->precedents()) {
      try {
        rehearse(precedent, *cache, monitor);
      } catch (const Error& error) {
        if (error.status() == MRF_IMPOSSIBLE) continue;  // That is the right answer to some evidence.
        fail(error.status(), "the new backend cannot answer what the session has been asked, so the old one stays: {}",
             error.what());
      }
    }
    return cache;
  }

  // Compiles for a request like the precedent, and runs it too if that is quick.
  void rehearse(const ProgramCache::Precedent& precedent, ProgramCache& cache, const mrf_monitor* monitor) const {
    constexpr double kQuickSeconds = 0.01;
    const mrf_table_promise tables = precedent.signature.promises().tables;
    const std::vector<double> ones(tables == MRF_TABLES_VARY ? model_.graph().entry_total() : 0, 0.0);
    mrf_request request = precedent.signature.request();
    if (tables != MRF_TABLES_CONSTANT) request.log_tables = (ones.empty() ? model_->log_tables() : ones).data();
    if (!precedent.evidence.empty()) request.evidence = precedent.evidence.data();
    if ((request.outputs & MRF_SAMPLES) != 0) request.sample_count = 1;

    const Call call(*host_, monitor, cache.budget().time_limit);
    call.run([&] {
      const ProgramCache::Lease lease(cache, request, call.context());
      lease.note_answer();  // It stays a precedent, even if it is not run.
      if (lease.program().estimate().seconds > kQuickSeconds) return;
      // The estimate may be wrong, so the run has a limit of its own. Running out of it is no fault.
      const Call brief(*host_, nullptr, 100 * kQuickSeconds);
      mrf_result result;
      try {
        answer(lease, request, false, brief, result);
      } catch (const Error& error) {
        if (error.status() != MRF_STOPPED) throw;
      }
    });
  }

  void continue_stream(const std::shared_ptr<ProgramCache>& cache, mrf_request request, const Call& call,
                       mrf_result& result) const {
    if (result.stream == nullptr || !result.stream->is_continued_by(request, *cache)) {
      result.stream = std::make_unique<Stream>(request, model_.graph(), *cache);
    }
    Stream& stream = *result.stream;
    const ProgramCache::Lease& lease = stream.lease_for(request, cache, call.context());
    request.seed = stream.seed(request.seed);
    answer(lease, request, stream.has_begun(), call, result);
    stream.note_answer();
  }

  void answer(const ProgramCache::Lease& lease, const mrf_request& request, bool continues, const Call& call,
              mrf_result& result) const {
    const mrf_query query = {
        .size = sizeof(mrf_query),
        .outputs = request.outputs,
        .log_tables = request.log_tables != nullptr ? request.log_tables : model_->log_tables().data(),
        .evidence = request.evidence,
        .start = request.start,
        .seed = request.seed,
        .sample_count = request.sample_count,
        .continues = continues ? 1 : 0,
    };
    result.prepare(request, lease.program());
    lease.program().run(call.context(), lease.state(), query, result.answer, result.notes);
    lease.note_answer();
  }

  std::shared_ptr<const Host> host_;
  mrf_model model_;
  mutable std::mutex mutex_;
  std::shared_ptr<ProgramCache> cache_;
};

}  // namespace mrf::runtime

struct mrf_session {
  std::shared_ptr<mrf::runtime::Session> value;
};

namespace mrf::runtime {

MRF_API mrf_status mrf_session_open(const mrf_host* host, const mrf_model* model, const mrf_backend_options* options,
                                    mrf_session** session) {
  return guard([&] {
    mrf_session*& opened = required(session, "session");
    const std::shared_ptr<Host>& owner = required(host, "host").value;
    const auto no_reload = owner->delay_reloads();
    auto made = std::make_shared<Session>(owner, required(model, "model"), c_options(options, "mrf_backend_options"));
    owner->add_user(made);
    opened = new mrf_session{std::move(made)};
  });
}

MRF_API void mrf_session_free(mrf_session* session) { delete session; }

MRF_API const mrf_model* mrf_session_model(const mrf_session* session) { return &session->value->model(); }

MRF_API uint64_t mrf_session_worker_bytes(const mrf_session* session) { return session->value->worker_bytes(); }

MRF_API mrf_status mrf_session_use(mrf_session* session, const mrf_backend_options* options,
                                   const mrf_monitor* monitor) {
  return guard([&] { required(session, "session").value->use(c_options(options, "mrf_backend_options"), monitor); });
}

MRF_API mrf_status mrf_session_budget(const mrf_session* session, mrf_backend_options* options) {
  return guard([&] { write_sized(required(session, "session").value->budget(), &required(options, "options")); });
}

MRF_API mrf_status mrf_session_run(mrf_session* session, const mrf_request* request, mrf_result* result) {
  const mrf_status status = guard([&] {
    required(session, "session")
        .value->run(checked_request(request, session->value->model()), required(result, "result"));
  });
  if (status != MRF_OK && result != nullptr) result->clear();
  return status;
}

MRF_API mrf_status mrf_session_estimate(mrf_session* session, const mrf_request* request, mrf_estimate* estimate) {
  return guard([&] {
    write_sized(required(session, "session").value->estimate(checked_request(request, session->value->model())),
                &required(estimate, "estimate"));
  });
}

}  // namespace mrf::runtime
