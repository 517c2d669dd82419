#include "host/isolation/isolated_backend.h"

#include <algorithm>

#include "core/execution/program.h"
#include "host/isolation/wire.h"
#include "libmrf/worker.pb.h"

namespace mrf::runtime {
namespace {

using proto::WorkerRequest;

WorkerRequest worker_request(WorkerRequest::Action action, uint64_t program, uint64_t state = 0) {
  WorkerRequest request;
  request.set_action(action);
  request.set_program(program);
  request.set_state(state);
  return request;
}

}  // namespace

class IsolatedBackend::RemoteProgram {
 public:
  RemoteProgram(const IsolatedBackend& owner, const mrf_problem* given) : backend(owner), problem(given) {}
  RemoteProgram(const RemoteProgram&) = delete;
  ~RemoteProgram() { backend.pool_.discard(id); }

  static const RemoteProgram& of(const mrf_program* program) {
    return *reinterpret_cast<const RemoteProgram*>(program);
  }

  WorkerPool::Lease lease(Context context) const { return {backend.pool_, id, 0, false, context}; }

  mrf_estimate plan_in(const WorkerPool::Lease& worker) const {
    WorkerRequest request = worker_request(WorkerRequest::ESTIMATE, id);
    encode(problem, *request.mutable_problem());
    const auto bytes = static_cast<double>(request.SpaceUsedLong());
    const mrf_estimate cost = decode(worker.call(request, bytes).estimate());
    worker.add(id, 2 * bytes);
    return cost;
  }

  void compile_in(const WorkerPool::Lease& worker) const {
    if (worker.find(id) == nullptr) plan_in(worker);
    if (worker.find(id)->compiled) return;
    WorkerRequest request = worker_request(WorkerRequest::COMPILE, id);
    try {
      worker.call(request);
    } catch (const Error&) {
      worker.drop(id);  // A program is compiled once, so the next try needs a new plan.
      throw;
    }
    worker.find(id)->compiled = true;
  }

  const IsolatedBackend& backend;
  const plugin::Problem problem;
  const uint64_t id = ++backend.last_id_;
};

// It lives in one worker at a time, and moves to a free one unless it has chains to continue.
class IsolatedBackend::RemoteState {
 public:
  RemoteState(const RemoteProgram& program, Context context) : program_(program) { settle_in(lease(false, context)); }
  RemoteState(const RemoteState&) = delete;
  ~RemoteState() { program_.backend.pool_.discard(id_); }

  static RemoteState& of(const mrf_state* state) {
    return *reinterpret_cast<RemoteState*>(const_cast<mrf_state*>(state));
  }

  void run(Context context, mrf_query query, mrf_answer& answer) {
    const bool needs_chains = has_chains_ && query.continues != 0;
    const WorkerPool::Lease worker = lease(needs_chains, context);
    if (needs_chains && worker.find(id_) == nullptr) {
      context.warn("The backend's chains were lost with their worker process, and began again.");
      query.seed = core::restart_seed(query.seed, ++restarts_);
    }
    settle_in(worker);
    has_chains_ = true;
    WorkerRequest request = worker_request(WorkerRequest::RUN, program_.id, id_);
    encode(program_.problem, query, answer, *request.mutable_query());
    decode(worker.call(request, array_bytes(program_.problem, query)).result(), program_.problem, query, answer);
  }

  void run_batch(Context context, const mrf_batch& batch, mrf_batch_answer& answer) {
    const WorkerPool::Lease worker = lease(false, context);
    settle_in(worker);
    const Graph graph(program_.problem.graph);
    WorkerRequest request = worker_request(WorkerRequest::RUN_BATCH, program_.id, id_);
    encode(program_.problem, batch, request);
    decode(worker.call(request, array_bytes(graph, batch)), graph, batch, answer);
  }

  // The caller asks twice, for the length and then for the bytes, and must get the same both times.
  uint64_t save(uint8_t* bytes, uint64_t room) {
    if (saved_.empty()) to_status([&] { saved_ = fetch_saved(); }, [](const char*) {});
    if (saved_.size() > room) return saved_.size();
    std::copy(saved_.begin(), saved_.end(), bytes);
    return std::exchange(saved_, {}).size();
  }

  void load(Context context, const uint8_t* bytes, uint64_t length) {
    const WorkerPool::Lease worker = lease(true, context);
    settle_in(worker);
    WorkerRequest request = worker_request(WorkerRequest::LOAD_STATE, program_.id, id_);
    request.mutable_saved()->assign(bytes, bytes + length);
    worker.call(request, static_cast<double>(length));
    has_chains_ = true;
  }

 private:
  // The interface gives this call no context, so it gets a silent one with a time limit.
  std::string fetch_saved() {
    const Host silent({.size = sizeof(mrf_host_options), .threads = threads_});
    const Call call(silent, nullptr, 60);
    const WorkerPool::Lease worker = lease(true, call.context());
    if (has_chains_ && worker.find(id_) == nullptr) return "";
    settle_in(worker);
    WorkerRequest request = worker_request(WorkerRequest::SAVE_STATE, program_.id, id_);
    return worker.call(request).saved();
  }

  WorkerPool::Lease lease(bool insist, Context context) {
    threads_ = context.threads();
    saved_.clear();
    return {program_.backend.pool_, program_.id, id_, insist, context};
  }

  void settle_in(const WorkerPool::Lease& worker) {
    if (worker.find(id_) != nullptr) return;
    program_.compile_in(worker);
    program_.backend.pool_.discard(std::exchange(id_, ++program_.backend.last_id_));
    WorkerRequest request = worker_request(WorkerRequest::NEW_STATE, program_.id, id_);
    worker.call(request);
    worker.add(id_, 0);
  }

  const RemoteProgram& program_;
  uint64_t id_ = 0;
  uint32_t threads_ = 1;
  bool has_chains_ = false;
  uint64_t restarts_ = 0;
  std::string saved_;
};

IsolatedBackend::IsolatedBackend(std::shared_ptr<const Configured> backend, uint64_t memory_limit)
    : pool_(std::move(backend), memory_limit) {
  static_cast<mrf_inference&>(*this) = sized<mrf_inference>();
  estimate = [](const mrf_inference* self, const mrf_context* context, const mrf_problem* problem, mrf_estimate* cost,
                mrf_program** program) {
    return Context(context).guard([&] {
      auto remote = std::make_unique<RemoteProgram>(*static_cast<const IsolatedBackend*>(self), problem);
      write_sized(remote->plan_in(remote->lease(Context(context))), cost);
      *program = reinterpret_cast<mrf_program*>(remote.release());
    });
  };
  compile = [](mrf_program* program, const mrf_context* context) {
    const RemoteProgram& remote = RemoteProgram::of(program);
    return Context(context).guard([&] { remote.compile_in(remote.lease(Context(context))); });
  };
  new_state = [](const mrf_program* program, const mrf_context* context, mrf_state** state) {
    return Context(context).guard(
        [&] { *state = reinterpret_cast<mrf_state*>(new RemoteState(RemoteProgram::of(program), Context(context))); });
  };
  run = [](const mrf_program*, const mrf_context* context, mrf_state* state, const mrf_query* query,
           mrf_answer* answer) {
    return Context(context).guard([&] { RemoteState::of(state).run(Context(context), *query, *answer); });
  };
  run_batch = [](const mrf_program*, const mrf_context* context, mrf_state* state, const mrf_batch* batch,
                 mrf_batch_answer* answer) {
    return Context(context).guard([&] { RemoteState::of(state).run_batch(Context(context), *batch, *answer); });
  };
  save_state = [](const mrf_program*, const mrf_state* state, uint8_t* bytes, uint64_t room) {
    return RemoteState::of(state).save(bytes, room);
  };
  load_state = [](const mrf_program*, const mrf_context* context, mrf_state* state, const uint8_t* bytes,
                  uint64_t length) {
    return Context(context).guard([&] { RemoteState::of(state).load(Context(context), bytes, length); });
  };
  free_program = [](mrf_program* program) { delete &RemoteProgram::of(program); };
  free_state = [](mrf_state* state) { delete &RemoteState::of(state); };
}

std::shared_ptr<const IsolatedInference> isolate(std::shared_ptr<const Configured> backend, uint64_t memory_limit) {
  return std::make_shared<const IsolatedBackend>(std::move(backend), memory_limit);
}

std::shared_ptr<const Description> describe_in_worker(PluginFile& file, Context context) {
  const proto::WorkerReply reply = Worker(file).load(file, {}, context);
  file.dependencies.assign(reply.dependencies().begin(), reply.dependencies().end());
  return std::make_shared<const Description>(reply.plugin(), file.path);
}

}  // namespace mrf::runtime
