// Evaluates summands at any weights: fills an example's tables, and has the execution layer run them.
#pragma once

#include <optional>

#include "core/archive.h"
#include "core/execution/answer_buffer.h"
#include "core/training/packed_map.h"
#include "core/training/summands.h"

namespace mrf::core {

// Saves or restores the chains of a leased state, where the backend has any.
void transfer_chains(Context context, const Lease& lease, Archive& archive);

// Calls with different workers may be made at once.
class Evaluator {
 public:
  // `outputs` is MRF_LOG_Z, MRF_COUNTS or both. It plans for about `evaluations` rounds of all the summands.
  Evaluator(Context context, const TrainingJob& job, Examples examples, mrf_outputs outputs, double evaluations);

  std::span<const Summand> summands() const { return summands_.all(); }
  mrf_kind kind() const { return summands_.kind(); }
  Example example(size_t index) const { return Example(examples_[index]); }

  // Packs the examples and starts a sampler's chains, once. All that follows needs it.
  void prepare();

  const Slots& slots() const { return *slots_; }
  const PackedExample& packed(size_t example) const { return packed_examples_[example]; }
  double seconds(const Summand& summand) const;

  // Gives the worker an example's tables.
  void load(size_t example, const BySlot& weights, uint32_t worker);

  // Gives a summand's log Z on the worker's tables, without its weight. It overwrites the worker's counts, which have
  // kEntryPadding to spare. `lease` is kept for the next summand of the same program.
  mrf_answer evaluate(size_t index, uint32_t worker, std::optional<Lease>& lease);
  std::vector<double>& counts(uint32_t worker) { return workers_[worker].counts; }

  // The counts of each of a summand's rows, end to end, on the worker's tables. They last until the worker's next call.
  const double* counts_by_row(size_t index, uint32_t worker);

  // For the summand of an example with nothing missing: its loss's slopes by entry, over its weight. They are left in
  // the worker's counts.
  std::vector<double>& residuals(size_t index, const BySlot& weights, uint32_t worker);

  // Gives a sampler new seeds.
  void end_round() { ++rounds_; }

  void transfer(Archive& archive);

 private:
  struct alignas(64) Worker {
    std::vector<double> log_tables;
    std::vector<double> counts;
    AnswerBuffer rows;
    Notes unheard;  // What a backend says of one run among thousands is no news: its quality tells enough.
  };

  void pack_examples();
  void start_chains();
  mrf_batch_answer run_rows(const Summand& summand, const double* weights, const Lease& lease, Worker& scratch) const;

  Context context_;
  plugin::Job job_;
  Examples examples_;
  mrf_outputs outputs_;
  ProgramCache cache_;
  Summands summands_;
  std::optional<Slots> slots_;
  std::vector<PackedExample> packed_examples_;
  std::vector<Worker> workers_;

  // By summand: a sampler's state, which goes on from one round to the next.
  std::vector<std::unique_ptr<Lease>> chains_;
  uint64_t rounds_ = 0;
};

}  // namespace mrf::core
