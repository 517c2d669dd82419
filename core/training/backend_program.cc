#include "core/training/backend_program.h"

#include <mutex>
#include <string>

namespace mrf::core {
namespace {

// A context that passes everything on to the trainer's own, but keeps the reason for a failure, so that it can be
// thrown. Unless it is to be heard, a backend's warning goes to the debugging log.
struct Relay : mrf_context {
  Relay(const mrf_context* trainers, BackendProgram::Warnings wish)
      : mrf_context(sized<mrf_context>()), outer(trainers), warnings(wish) {
    threads = outer->threads;
    host = this;
    explain = [](const mrf_context* self, const char* message) {
      const std::lock_guard lock(of(self).mutex);
      of(self).reason = message;
    };
    log = [](const mrf_context* self, mrf_log_level level, const char* message) {
      const bool is_heard = level == MRF_LOG_WARNING && of(self).warnings == BackendProgram::Warnings::kHeard;
      of(self).outer->log(of(self).outer, is_heard ? MRF_LOG_WARNING : MRF_LOG_DEBUG, message);
    };
    diagnose = [](const mrf_context* /*self*/, const char* /*name*/, double /*value*/) {};
    progress = [](const mrf_context* /*self*/, const char* /*stage*/, double /*fraction*/) {};
    should_stop = [](const mrf_context* self) { return of(self).outer->should_stop(of(self).outer); };
    seconds_left = [](const mrf_context* self) { return of(self).outer->seconds_left(of(self).outer); };
    parallel_for = [](const mrf_context* self, uint64_t count, mrf_loop_body body, void* data) {
      of(self).outer->parallel_for(of(self).outer, count, body, data);
    };
  }

  static Relay& of(const mrf_context* self) { return *static_cast<Relay*>(self->host); }

  const mrf_context* outer;
  BackendProgram::Warnings warnings;
  std::mutex mutex;
  std::string reason;
};

}  // namespace

template <class Call>
void BackendProgram::call(const Call& body, Warnings warnings) const {
  Relay relay(context_.get(), warnings);
  const mrf_status status = body(&relay);
  if (status != MRF_OK) throw Error(status, relay.reason.empty() ? "the backend failed" : relay.reason);
}

BackendProgram::BackendProgram(Context context, const mrf_inference* backend, const mrf_problem& problem,
                               std::vector<int32_t> promised)
    : context_(context), calls_(read_sized(backend)), promised_(std::move(promised)), problem_(problem) {
  if (!promised_.empty()) problem_.evidence = promised_.data();
  call([&](const mrf_context* relay) { return calls_.estimate(backend, relay, &problem_, &estimate_, &program_); });
}

BackendProgram::~BackendProgram() { calls_.free_program(program_); }

void BackendProgram::compile() {
  if (calls_.compile != nullptr) call([&](const mrf_context* relay) { return calls_.compile(program_, relay); });
}

BackendProgram::State BackendProgram::new_state() const {
  mrf_state* state = nullptr;
  call([&](const mrf_context* relay) { return calls_.new_state(program_, relay, &state); });
  return {state, calls_.free_state};
}

mrf_answer BackendProgram::run(const State& state, const mrf_query& query, double* counts, Warnings warnings) const {
  auto answer = sized<mrf_answer>();
  if ((query.outputs & MRF_COUNTS) != 0) answer.counts = counts;
  call([&](const mrf_context* relay) { return calls_.run(program_, relay, state.get(), &query, &answer); }, warnings);
  return answer;
}

void BackendProgram::transfer(const State& state, Archive& archive) const {
  std::vector<uint8_t> bytes;
  if (!archive.restoring() && calls_.save_state != nullptr) {
    bytes.resize(calls_.save_state(program_, state.get(), nullptr, 0));
    if (calls_.save_state(program_, state.get(), bytes.data(), bytes.size()) != bytes.size()) {
      throw Error(MRF_FAILED, "the backend could not save its state");
    }
  }
  archive(bytes);
  if (!archive.restoring() || bytes.empty()) return;
  Archive::require(calls_.load_state != nullptr);
  call([&](const mrf_context* relay) {
    return calls_.load_state(program_, relay, state.get(), bytes.data(), bytes.size());
  });
}

}  // namespace mrf::core
