// One backend's program for one problem. Nothing that a plugin returns is passed on unchecked.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "core/execution/notes.h"
#include "core/execution/unweighted_problem.h"
#include "mrf/plugin/inference.hpp"

namespace mrf::core {

// An inference interface, and what goes with it.
struct Provider {
  const mrf_inference* interface;
  // That of the plugin. It is empty for the interface that a trainer is handed, behind which the host has already named
  // the plugin in each message, and checked each answer.
  const char* name = "";
  const mrf_value* options = nullptr;
  const mrf_inference* weighted_interface = nullptr;
  std::shared_ptr<const void> owner = nullptr;  // Keeps them all alive.
};

class Program {
 public:
  using State = std::unique_ptr<mrf_state, void (*)(mrf_state*)>;

  // Only plans. The problem's arrays must outlive the program; its options are the provider's.
  Program(Provider provider, const mrf_problem& problem, Context context);
  Program(const Program&) = delete;

  const char* name() const { return provider_.name; }
  uint64_t serial() const { return serial_; }  // No other program has it, not even one that is gone.
  const plugin::Problem& problem() const { return problem_; }
  const mrf_estimate& estimate() const { return estimate_; }
  bool is_exact() const { return estimate_.kind == MRF_KIND_EXACT; }
  double bytes() const { return estimate_.program_bytes + problem_.state_count * estimate_.state_bytes; }
  double seconds() const { return problem_.run_count * estimate_.seconds; }

  // Once, before the first state.
  void compile(Context context);
  State new_state(Context context) const;

  void run(Context context, mrf_state* state, const mrf_query& query, mrf_answer& answer, Notes& said) const;

  // Answers every row, through `run` for those that the backend's own `run_batch` leaves. It sets each status to MRF_OK
  // or MRF_IMPOSSIBLE, and adds to summed counts.
  void run_batch(Context context, mrf_state* state, const mrf_batch& batch, mrf_batch_answer& answer, Notes& said,
                 double row_time_limit = HUGE_VAL) const;

  // As in mrf_inference. A backend that has nothing to continue saves no bytes.
  uint64_t save_state(const mrf_state* state, uint8_t* bytes, uint64_t room) const;
  void load_state(Context context, mrf_state* state, const uint8_t* bytes, uint64_t length) const;

  Notes notes;  // From planning and compiling. They hold for every run.

 private:
  bool is_the_hosts() const { return *name() == '\0'; }
  mrf_status plan(const mrf_inference* interface, const mrf_problem& problem, const CallContext& noting);
  void refuse_if(const std::string& fault) const;
  void run(const CallContext& noting, mrf_state* state, const mrf_query& query, mrf_answer& answer) const;
  // `problem` is the one that the plugin was given, but for differences.
  void run(const CallContext& noting, const plugin::Problem& problem, mrf_state* state, const mrf_query& query,
           mrf_answer& answer) const;
  void run_rows_left(Context context, mrf_state* state, const plugin::Batch& batch, mrf_batch_answer& answer,
                     Notes& said, double row_time_limit) const;

  static inline std::atomic<uint64_t> last_serial_ = 0;

  uint64_t serial_ = ++last_serial_;
  Provider provider_;
  mrf_inference calls_ = {};
  plugin::Problem problem_;
  // What the plugin was asked instead, if it takes no weights, and if it gives no Hessian products.
  std::unique_ptr<const UnweightedProblem> unweighted_;
  std::optional<mrf_problem> differences_;
  mrf_estimate estimate_;
  std::unique_ptr<mrf_program, void (*)(mrf_program*)> program_;
};

// Gives a row of a batch the answer for impossible evidence.
void mark_impossible(const Graph& graph, const mrf_batch& batch, const mrf_batch_answer& answer, size_t row);

// For chains that were lost and begin again, so that they do not retrace their steps. With no restarts it is `seed`.
inline uint64_t restart_seed(uint64_t seed, uint64_t restarts) { return seed + restarts * 0x9E3779B97F4A7C15; }

}  // namespace mrf::core
