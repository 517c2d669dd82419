#include "host/learning/trainer_backend.h"

#include <algorithm>
#include <cstring>

#include "host/runtime/messages.h"
#include "mrf/plugin/sized.hpp"

namespace mrf::runtime {

struct TrainerBackend::ProgramHandle {
  const TrainerBackend& owner;
  std::unique_ptr<Program> program;

  static Program& of(const mrf_program* handle) { return *reinterpret_cast<const ProgramHandle*>(handle)->program; }
};

struct TrainerBackend::StateHandle {
  Program::State state;
  Notes notes = {};

  static mrf_state* of(const mrf_state* handle) { return reinterpret_cast<const StateHandle*>(handle)->state.get(); }
};

TrainerBackend::TrainerBackend(Backend backend) : mrf_inference(sized<mrf_inference>()), backend_(std::move(backend)) {
  estimate = [](const mrf_inference* self, const mrf_context* context, const mrf_problem* problem, mrf_estimate* cost,
                mrf_program** handle) {
    return Context(context).guard([&] {
      const auto& owner = *static_cast<const TrainerBackend*>(self);
      auto program = owner.backend_.plan_within_budget(read_sized(problem), Context(context));
      write_sized(program->estimate(), cost);
      *handle = reinterpret_cast<mrf_program*>(new ProgramHandle{owner, std::move(program)});
    });
  };
  compile = [](mrf_program* handle, const mrf_context* context) {
    return Context(context).guard([&] {
      Program& program = ProgramHandle::of(handle);
      program.compile(Context(context));
      const TrainerBackend& owner = reinterpret_cast<ProgramHandle*>(handle)->owner;
      const std::scoped_lock lock(owner.mutex_);
      if (owner.used_.add(program)) program.notes.pass_warnings_to(Context(context));
    });
  };
  new_state = [](const mrf_program* handle, const mrf_context* context, mrf_state** state) {
    return Context(context).guard([&] {
      *state = reinterpret_cast<mrf_state*>(new StateHandle{ProgramHandle::of(handle).new_state(Context(context))});
    });
  };
  run = [](const mrf_program* handle, const mrf_context* context, mrf_state* state, const mrf_query* query,
           mrf_answer* answer) {
    return Context(context).guard([&] {
      Notes& notes = reinterpret_cast<StateHandle*>(state)->notes;
      notes.warnings.clear();
      mrf_answer ours = read_sized(answer);
      ProgramHandle::of(handle).run(Context(context), StateHandle::of(state), read_sized(query), ours, notes);
      write_sized(ours, answer);
      notes.pass_warnings_to(Context(context));
    });
  };
  run_batch = [](const mrf_program* handle, const mrf_context* context, mrf_state* state, const mrf_batch* batch,
                 mrf_batch_answer* answer) {
    return Context(context).guard([&] {
      Notes notes;
      mrf_batch_answer ours = read_sized(answer);
      ProgramHandle::of(handle).run_batch(Context(context), StateHandle::of(state), read_sized(batch), ours, notes);
      write_sized(ours, answer);
      notes.pass_warnings_to(Context(context));
    });
  };
  // Saved chains start with their backend's name and a NUL.
  save_state = [](const mrf_program* handle, const mrf_state* state, uint8_t* bytes, uint64_t room) -> uint64_t {
    const Program& program = ProgramHandle::of(handle);
    const size_t label = std::strlen(program.name()) + 1;
    const bool fits = room > label;
    const uint64_t length =
        program.save_state(StateHandle::of(state), fits ? bytes + label : nullptr, fits ? room - label : 0);
    if (length == 0) return 0;
    if (label + length <= room) std::memcpy(bytes, program.name(), label);
    return label + length;
  };
  load_state = [](const mrf_program* handle, const mrf_context* context, mrf_state* state, const uint8_t* bytes,
                  uint64_t length) {
    return Context(context).guard([&] {
      if (length == 0) return;
      const Program& program = ProgramHandle::of(handle);
      const std::string maker(bytes, std::find(bytes, bytes + std::min<uint64_t>(length - 1, 200), 0));
      if (maker != program.name()) {
        fail(MRF_INVALID, "the checkpoint was made with the backend {}, not {}; resume with that one", maker,
             program.name());
      }
      program.load_state(Context(context), StateHandle::of(state), bytes + maker.size() + 1, length - maker.size() - 1);
    });
  };
  free_program = [](mrf_program* handle) { delete reinterpret_cast<ProgramHandle*>(handle); };
  free_state = [](mrf_state* state) { delete reinterpret_cast<StateHandle*>(state); };
}

std::string TrainerBackend::used() const {
  const std::scoped_lock lock(mutex_);
  return used_.backends();
}

}  // namespace mrf::runtime
