// Drives a backend through the C ABI, with no host in between.
#pragma once

#include <functional>
#include <memory>

#include "host/conformance/cases.h"
#include "host/conformance/guard_bands.h"
#include "host/conformance/loading.h"
#include "host/conformance/recording_context.h"

namespace mrf::conformance {

// One program, and a state of its own. The plugin's failures are thrown as mrf::Error, and its writes to memory that is
// not its own as a Violation.
class Driver {
 public:
  using State = std::unique_ptr<mrf_state, void (*)(mrf_state*)>;

  // Only estimates; the first state compiles.
  Driver(const mrf_plugin& plugin, Case model, Question question = {}, uint32_t state_count = 1);

  Reply run() { return run(model_, question_); }

  // With other tables, other evidence or another query on the same structure.
  Reply run(const Case& model, const Question& question) { return run(model, question, state(), context); }

  // For several callers at once, each with a state and a context.
  State new_state();
  Reply run(const Case& model, const Question& question, mrf_state* state, const RecordingContext& caller) const;

  bool runs_batches() const { return calls_.run_batch != nullptr; }
  void run_batch(const mrf_batch* batch, mrf_batch_answer* answer) {
    context.check(calls_.run_batch(program_.get(), context.get(), state(), batch, answer));
  }

  bool saves_states() const { return calls_.save_state != nullptr; }
  std::vector<uint8_t> save_state();
  void load_state(const std::vector<uint8_t>& bytes);

  RecordingContext context;
  mrf_estimate estimate = sized<mrf_estimate>();

 private:
  void fill_problem(uint32_t state_count);
  mrf_state* state();

  Case model_;
  Question question_;
  Graph graph_;
  std::vector<mrf_value> options_;
  std::vector<uint64_t> joint_starts_ = {0};
  std::vector<uint32_t> joint_scopes_;
  GuardedStruct<mrf_problem> problem_;
  mrf_inference calls_{};
  std::unique_ptr<mrf_program, void (*)(mrf_program*)> program_{nullptr, nullptr};
  bool compiled_ = false;
  State state_{nullptr, nullptr};
};

// The status that `body` throws, or MRF_OK.
mrf_status status_of(const std::function<void()>& body);

}  // namespace mrf::conformance
