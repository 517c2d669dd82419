#include "host/runtime/session/program.h"

#include "host/runtime/messages.h"
#include "host/runtime/session/answer_check.h"
#include "mrf/plugin/sized.hpp"

namespace mrf::runtime {

Program::Program(std::shared_ptr<const Configured> backend, const mrf_problem& problem, Context context,
                 std::shared_ptr<const mrf_inference> stand_in)
    : backend_(std::move(backend)),
      stand_in_(std::move(stand_in)),
      calls_(),
      problem_(problem),
      estimate_(sized<mrf_estimate>()),
      program_(nullptr, nullptr) {
  const auto* provided =
      stand_in_ != nullptr ? stand_in_.get() : backend_->plugin().find<mrf_inference>(MRF_INFERENCE_ID);
  if (provided != nullptr) calls_ = read_sized(provided);
  if (!calls_.estimate || !calls_.free_program || !calls_.new_state || !calls_.free_state || !calls_.run) {
    fail(MRF_FAILED, "{}: its inference interface lacks a function", name());
  }
  problem_.options = backend_->values();
  const NotingContext noting(context, notes);
  mrf_program* planned = nullptr;
  noting.check(calls_.estimate(provided, noting.get(), &problem_, &estimate_, &planned), name());
  program_ = {planned, calls_.free_program};
  if (estimate_.kind < MRF_KIND_EXACT || !(estimate_.seconds >= 0) || !(bytes() >= 0) || !(estimate_.error >= 0)) {
    fail(MRF_FAILED, "{}: its estimate has no kind, or a figure that is negative or NaN", name());
  }
}

void Program::compile(Context context) {
  const NotingContext noting(context, notes);
  if (calls_.compile != nullptr) noting.check(calls_.compile(program_.get(), noting.get()), name());
}

Program::State Program::new_state(Context context) const {
  Notes dropped;
  const NotingContext noting(context, dropped);
  mrf_state* state = nullptr;
  noting.check(calls_.new_state(program_.get(), noting.get(), &state), name());
  return {state, calls_.free_state};
}

void Program::run(Context context, mrf_state* state, const mrf_query& query, mrf_answer& answer, Notes& said) const {
  const NotingContext noting(context, said);
  const mrf_answer room = answer;
  noting.check(calls_.run(program_.get(), noting.get(), state, &query, &answer), name());
  if (const char* fault = find_fault(problem_, query, room, answer))
    fail(MRF_FAILED, "{}: the plugin is at fault: {}", name(), fault);
}

uint64_t Program::save_state(const mrf_state* state, uint8_t* bytes, uint64_t room) const {
  return calls_.save_state != nullptr ? calls_.save_state(program_.get(), state, bytes, room) : 0;
}

void Program::load_state(Context context, mrf_state* state, const uint8_t* bytes, uint64_t length) const {
  if (calls_.load_state == nullptr) fail(MRF_INVALID, "{}: it cannot load a saved state", name());
  Notes dropped;
  const NotingContext noting(context, dropped);
  noting.check(calls_.load_state(program_.get(), noting.get(), state, bytes, length), name());
}

}  // namespace mrf::runtime
