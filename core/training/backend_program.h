// A trainer's hold on one program of the backend that it was handed.
#pragma once

#include <memory>
#include <vector>

#include "core/parallel.h"
#include "core/training/archive.h"
#include "mrf/plugin/inference.hpp"

namespace mrf::core {

// Failures of the backend are thrown as mrf::Error, with the backend's own reason.
class BackendProgram {
 public:
  using State = std::unique_ptr<mrf_state, void (*)(mrf_state*)>;

  // What a backend says of one run among thousands is not news: its quality tells a trainer enough. The warnings of
  // every other call are passed on.
  enum class Warnings { kUnheard, kHeard };

  // Only plans. `promised` becomes the problem's evidence, unless it is empty.
  BackendProgram(Context context, const mrf_inference* backend, const mrf_problem& problem,
                 std::vector<int32_t> promised = {});
  BackendProgram(const BackendProgram&) = delete;  // The backend points to the problem.
  ~BackendProgram();

  const mrf_estimate& estimate() const { return estimate_; }

  // Once, before the first state.
  void compile();

  static State no_state() { return {nullptr, nullptr}; }
  State new_state() const;

  // Asks for `query.outputs`: log Z, counts or both.
  mrf_answer run(const State& state, const mrf_query& query, double* counts,
                 Warnings warnings = Warnings::kUnheard) const;

  // Saves or restores a state's chains, where the backend can.
  void transfer(const State& state, Archive& archive) const;

 private:
  template <class Call>
  void call(const Call& body, Warnings warnings = Warnings::kHeard) const;

  Context context_;
  mrf_inference calls_;
  std::vector<int32_t> promised_;
  mrf_problem problem_;
  mrf_estimate estimate_ = sized<mrf_estimate>();
  mrf_program* program_ = nullptr;
};

}  // namespace mrf::core
