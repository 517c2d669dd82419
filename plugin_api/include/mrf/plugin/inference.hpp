// Makes the inference interface from one class.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mrf/plugin/batch.hpp"
#include "mrf/plugin/context.hpp"
#include "mrf/plugin/graph.hpp"
#include "mrf/plugin/inference.h"

namespace mrf::plugin {

// A view of an mrf_problem. It may be copied, and kept for as long as the program lives.
struct Problem : mrf_problem {
  explicit Problem(const mrf_problem* problem) : mrf_problem(read_sized(problem)) {}

  Scope joint(uint32_t index) const {
    return {joint_scopes + joint_starts[index], joint_scopes + joint_starts[index + 1]};
  }

  // The length of an answer's `joints`.
  size_t joint_total() const {
    size_t total = 0;
    for (uint32_t index = 0; index < joint_count; ++index) total += Graph(graph).table_size(joint(index));
    return total;
  }

  // What marginal MAP sums out, in rising order; none when all are maximised.
  std::vector<uint32_t> summed_variables() const {
    std::vector<bool> summed(maximised_count > 0 ? graph->variable_count : 0, true);
    for (const uint32_t variable : Scope(maximised, maximised_count)) summed[variable] = false;
    std::vector<uint32_t> variables;
    for (uint32_t variable = 0; variable < summed.size(); ++variable) {
      if (summed[variable]) variables.push_back(variable);
    }
    return variables;
  }

  // Refuses a problem that asks for more than `supported`.
  void require_outputs_within(mrf_outputs supported) const {
    constexpr std::array kNames = {"log Z",   "marginals",       "counts", "joints", "best assignments",
                                   "samples", "Hessian products"};
    const mrf_outputs missing = outputs & ~supported;
    if (missing == 0) return;
    const size_t first = std::countr_zero(missing);
    throw Error(MRF_UNSUPPORTED,
                std::string("it does not give ") + (first < kNames.size() ? kNames[first] : "that output"));
  }
};

// An object of the class is a program. Each member reports failure by throwing, best an mrf::Error. They may also have
//   static constexpr bool kTakesFactorWeights = true;  // See MRF_WEIGHTED_INFERENCE_ID.
//   void compile(Context);
//   void run_batch(Context, State&, const mrf_batch&, mrf_batch_answer&) const;
//   std::vector<uint8_t> save_state(const State&) const;
//   void load_state(State&, std::span<const uint8_t>) const;
template <class T>
concept Backend = requires(const T program, const Problem problem, Context context, typename T::State state,
                           const mrf_query query, mrf_answer answer) {
  T(problem, context);
  { program.estimate() } -> std::same_as<mrf_estimate>;
  { program.new_state(context) } -> std::same_as<typename T::State>;
  program.run(context, state, query, answer);
};

template <Backend T>
class Inference {
  using State = typename T::State;

  static const T& self(const mrf_program* program) { return *reinterpret_cast<const T*>(program); }

  static mrf_status estimate(const mrf_inference* /*self*/, const mrf_context* context, const mrf_problem* problem,
                             mrf_estimate* cost, mrf_program** program) {
    return Context(context).guard([&] {
      auto planned = std::make_unique<T>(Problem(problem), Context(context));
      write_sized(planned->estimate(), cost);
      *program = reinterpret_cast<mrf_program*>(planned.release());
    });
  }

  static mrf_status compile(mrf_program* program, const mrf_context* context) {
    return Context(context).guard([&] { reinterpret_cast<T*>(program)->compile(Context(context)); });
  }

  static mrf_status new_state(const mrf_program* program, const mrf_context* context, mrf_state** state) {
    return Context(context).guard(
        [&] { *state = reinterpret_cast<mrf_state*>(new State(self(program).new_state(Context(context)))); });
  }

  static mrf_status run(const mrf_program* program, const mrf_context* context, mrf_state* state,
                        const mrf_query* query, mrf_answer* answer) {
    return Context(context).guard([&] {
      mrf_answer ours = read_sized(answer);
      self(program).run(Context(context), *reinterpret_cast<State*>(state), read_sized(query), ours);
      write_sized(ours, answer);
    });
  }

  static mrf_status run_batch(const mrf_program* program, const mrf_context* context, mrf_state* state,
                              const mrf_batch* batch, mrf_batch_answer* answer) {
    return Context(context).guard([&] {
      mrf_batch_answer ours = read_sized(answer);
      self(program).run_batch(Context(context), *reinterpret_cast<State*>(state), read_sized(batch), ours);
      write_sized(ours, answer);
    });
  }

  // An exception saves no bytes, which `load_state` then refuses.
  static uint64_t save_state(const mrf_program* program, const mrf_state* state, uint8_t* bytes, uint64_t room) {
    std::vector<uint8_t> saved;
    to_status([&] { saved = self(program).save_state(*reinterpret_cast<const State*>(state)); }, [](const char*) {});
    if (saved.size() <= room) std::copy(saved.begin(), saved.end(), bytes);
    return saved.size();
  }

  static mrf_status load_state(const mrf_program* program, const mrf_context* context, mrf_state* state,
                               const uint8_t* bytes, uint64_t length) {
    return Context(context).guard(
        [&] { self(program).load_state(*reinterpret_cast<State*>(state), std::span(bytes, length)); });
  }

 public:
  static constexpr mrf_inference interface() {
    auto calls = sized<mrf_inference>();
    calls.estimate = estimate;
    calls.free_program = [](mrf_program* program) { delete reinterpret_cast<T*>(program); };
    calls.new_state = new_state;
    calls.free_state = [](mrf_state* state) { delete reinterpret_cast<State*>(state); };
    calls.run = run;
    if constexpr (requires { &T::compile; }) calls.compile = compile;
    if constexpr (requires { &T::save_state; }) {
      calls.save_state = save_state;
      calls.load_state = load_state;
    }
    if constexpr (requires(T program, Context context, State state, const mrf_batch batch, mrf_batch_answer answer) {
                    program.run_batch(context, state, batch, answer);
                  }) {
      calls.run_batch = run_batch;
    }
    return calls;
  }
};

}  // namespace mrf::plugin
