#include "host/runtime/lent_backend.h"

#include <algorithm>
#include <cstring>

#include "host/runtime/messages.h"
#include "mrf/plugin/sized.hpp"

namespace mrf::runtime {
namespace {

void pass_on(const Notes& notes, Context context) {
  for (const std::string& warning : notes.warnings) context.warn(warning);
}

}  // namespace

struct LentBackend::LentProgram {
  const LentBackend& lender;
  std::unique_ptr<Program> program;

  static Program& of(const mrf_program* lent) { return *reinterpret_cast<const LentProgram*>(lent)->program; }
};

struct LentBackend::LentState {
  Program::State state;
  Notes notes = {};

  static mrf_state* of(const mrf_state* lent) { return reinterpret_cast<const LentState*>(lent)->state.get(); }
};

LentBackend::LentBackend(Backend backend) : mrf_inference(sized<mrf_inference>()), backend_(std::move(backend)) {
  estimate = [](const mrf_inference* self, const mrf_context* context, const mrf_problem* problem, mrf_estimate* cost,
                mrf_program** lent) {
    return Context(context).guard([&] {
      const auto& lender = *static_cast<const LentBackend*>(self);
      auto program = lender.backend_.plan(read_sized(problem), Context(context));
      lender.backend_.admit(*program, Context(context));
      write_sized(program->estimate(), cost);
      *lent = reinterpret_cast<mrf_program*>(new LentProgram{lender, std::move(program)});
    });
  };
  compile = [](mrf_program* lent, const mrf_context* context) {
    return Context(context).guard([&] {
      Program& program = LentProgram::of(lent);
      program.compile(Context(context));
      const LentBackend& lender = reinterpret_cast<LentProgram*>(lent)->lender;
      const std::scoped_lock lock(lender.mutex_);
      if (std::find(lender.used_.begin(), lender.used_.end(), program.name()) != lender.used_.end()) return;
      lender.used_.emplace_back(program.name());
      pass_on(program.notes, Context(context));  // Once: there may be a program for each of thousands of examples.
    });
  };
  new_state = [](const mrf_program* lent, const mrf_context* context, mrf_state** state) {
    return Context(context).guard([&] {
      *state = reinterpret_cast<mrf_state*>(new LentState{LentProgram::of(lent).new_state(Context(context))});
    });
  };
  run = [](const mrf_program* lent, const mrf_context* context, mrf_state* state, const mrf_query* query,
           mrf_answer* answer) {
    return Context(context).guard([&] {
      Notes& notes = reinterpret_cast<LentState*>(state)->notes;
      notes.warnings.clear();
      mrf_answer ours = read_sized(answer);
      LentProgram::of(lent).run(Context(context), LentState::of(state), read_sized(query), ours, notes);
      write_sized(ours, answer);
      pass_on(notes, Context(context));
    });
  };
  // Saved chains start with their backend's name and a NUL.
  save_state = [](const mrf_program* lent, const mrf_state* state, uint8_t* bytes, uint64_t room) -> uint64_t {
    const Program& program = LentProgram::of(lent);
    const size_t label = std::strlen(program.name()) + 1;
    const bool fits = room > label;
    const uint64_t length =
        program.save_state(LentState::of(state), fits ? bytes + label : nullptr, fits ? room - label : 0);
    if (length == 0) return 0;
    if (label + length <= room) std::memcpy(bytes, program.name(), label);
    return label + length;
  };
  load_state = [](const mrf_program* lent, const mrf_context* context, mrf_state* state, const uint8_t* bytes,
                  uint64_t length) {
    return Context(context).guard([&] {
      if (length == 0) return;
      const Program& program = LentProgram::of(lent);
      const std::string maker(bytes, std::find(bytes, bytes + std::min<uint64_t>(length - 1, 200), 0));
      if (maker != program.name()) {
        fail(MRF_INVALID, "the checkpoint was made with the backend {}, not {}; resume with that one", maker,
             program.name());
      }
      program.load_state(Context(context), LentState::of(state), bytes + maker.size() + 1, length - maker.size() - 1);
    });
  };
  free_program = [](mrf_program* lent) { delete reinterpret_cast<LentProgram*>(lent); };
  free_state = [](mrf_state* state) { delete reinterpret_cast<LentState*>(state); };
}

std::vector<std::string> LentBackend::used() const {
  const std::scoped_lock lock(mutex_);
  return used_;
}

}  // namespace mrf::runtime
