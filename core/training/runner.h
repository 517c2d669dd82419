// Makes the runs of a plan, at any weights.
#pragma once

#include <optional>

#include "core/training/packed_map.h"
#include "core/training/run_plan.h"

namespace mrf::core {

// Calls with different workers may be made at once.
class Runner {
 public:
  // `outputs` is MRF_LOG_Z, MRF_COUNTS or both. It plans for about `evaluations` rounds of all the runs.
  Runner(Context context, const plugin::Job& job, Examples examples, mrf_outputs outputs, double evaluations);

  const RunPlan& plan() const { return plan_; }
  Example example(size_t index) const { return Example(examples_[index]); }

  // Compiles the programs and packs the examples, once. All that follows needs it.
  void prepare();

  const Slots& slots() const { return *slots_; }
  const PackedExample& packed(size_t example) const { return packed_examples_[example]; }
  double seconds(const Run& run) const;

  // Gives the worker an example's tables.
  void load(size_t example, const BySlot& weights, uint32_t worker);

  // On the worker's tables. It overwrites the worker's counts, which have kEntryPadding to spare.
  mrf_answer run(size_t index, uint32_t worker);
  std::vector<double>& counts(uint32_t worker) { return workers_[worker].counts; }

  // For the run of an example with nothing missing: its loss's slopes by entry, over its weight. They are left in the
  // worker's counts.
  std::vector<double>& residuals(size_t index, const BySlot& weights, uint32_t worker);

  // Gives a sampler new seeds.
  void end_round() { ++rounds_; }

  void transfer(Archive& archive);

 private:
  struct alignas(64) Worker {
    std::vector<double> log_tables;
    std::vector<double> counts;
    const BackendProgram* program = nullptr;  // That of the state.
    BackendProgram::State state = BackendProgram::no_state();
  };

  void pack_examples();
  void start_chains();

  Context context_;
  plugin::Job job_;
  Examples examples_;
  mrf_outputs outputs_;
  RunPlan plan_;
  std::optional<Slots> slots_;
  std::vector<PackedExample> packed_examples_;
  std::vector<Worker> workers_;
  // By run: a sampler's state, which goes on from one round to the next.
  std::vector<BackendProgram::State> chains_;
  uint64_t rounds_ = 0;
};

}  // namespace mrf::core
