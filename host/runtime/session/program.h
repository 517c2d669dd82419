// One backend's program for one problem. Nothing that the plugin returns is passed on unchecked.
#pragma once

#include <atomic>
#include <memory>

#include "host/runtime/call.h"
#include "host/runtime/loader/settings.h"

namespace mrf::runtime {

class Program {
 public:
  using State = std::unique_ptr<mrf_state, void (*)(mrf_state*)>;

  // Asks the backend for its estimate. The problem's arrays must outlive the program; its options are the backend's.
  // With `stand_in`, every call goes to it and not to the plugin.
  Program(std::shared_ptr<const Configured> backend, const mrf_problem& problem, Context context,
          std::shared_ptr<const mrf_inference> stand_in = nullptr);
  Program(const Program&) = delete;

  const char* name() const { return backend_->name(); }
  uint64_t serial() const { return serial_; }  // No other program has it, not even one that is gone.
  const mrf_problem& problem() const { return problem_; }
  const mrf_estimate& estimate() const { return estimate_; }
  double bytes() const { return estimate_.program_bytes + problem_.state_count * estimate_.state_bytes; }
  double seconds() const { return problem_.run_count * estimate_.seconds; }

  void compile(Context context);
  State new_state(Context context) const;
  void run(Context context, mrf_state* state, const mrf_query& query, mrf_answer& answer, Notes& said) const;

  uint64_t save_state(const mrf_state* state, uint8_t* bytes, uint64_t room) const;
  void load_state(Context context, mrf_state* state, const uint8_t* bytes, uint64_t length) const;

  Notes notes;  // From planning and compiling. They hold for every run.

 private:
  static inline std::atomic<uint64_t> last_serial_ = 0;

  uint64_t serial_ = ++last_serial_;
  std::shared_ptr<const Configured> backend_;
  std::shared_ptr<const mrf_inference> stand_in_;
  mrf_inference calls_;
  mrf_problem problem_;
  mrf_estimate estimate_;
  std::unique_ptr<mrf_program, void (*)(mrf_program*)> program_;
};

// For chains that were lost and begin again, so that they do not retrace their steps. With no restarts it is `seed`.
inline uint64_t restart_seed(uint64_t seed, uint64_t restarts) { return seed + restarts * 0x9E3779B97F4A7C15; }

}  // namespace mrf::runtime
