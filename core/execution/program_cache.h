// The programs and states of one backend, kept within a memory limit.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <optional>
#include <unordered_map>

#include "core/execution/program.h"
#include "core/execution/signature.h"
#include "core/fork_safe_mutex.h"

namespace mrf::core {

// Any number of threads may use it at once. A program depends on its signature alone, so an answer never depends on
// earlier queries.
class ProgramCache {
  struct Entry;
  using Lock = std::unique_lock<std::mutex>;

 public:
  // Plans a program, or throws. It refuses one that is over the problem's budget.
  using Planner = std::function<std::unique_ptr<Program>(const mrf_problem&, Context)>;

  enum class Eviction {
    kLeastRecent,  // What has not been used lately makes way.
    kNever         // For a job that goes round all its programs many times. If they do not fit together, it fails.
  };

  ProgramCache(Planner planner, uint64_t memory_limit, Eviction eviction = Eviction::kLeastRecent);
  // For a trainer, on the interface that it was handed. It keeps all, and passes the warnings of compiling on.
  ProgramCache(const mrf_inference* backend, uint64_t memory_limit);
  ProgramCache(const ProgramCache&) = delete;

  uint64_t memory_limit() const { return memory_limit_; }

  // Plans the program, unless it has been, and gives its cost.
  mrf_estimate plan(const Signature& signature, Context context);

  // The seconds of one run, if the program is exact and needs no more than `most_seconds`. Any other plan is let go,
  // but the outcome is remembered, so it is cheap to ask again.
  std::optional<double> plan_if_quick(const Signature& signature, double most_seconds, Context context);

  // The sole use of one state, until it is dropped. The cache must outlive it.
  class Lease {
   public:
    enum Term {
      kBrief,   // Others may wait for it to end.
      kLasting  // It keeps a sampler's chains between queries.
    };

    // Compiles if it must. When the memory limit allows no further state, it waits for another lease to end.
    // `evidence` is that of the first query, or null.
    Lease(ProgramCache& cache, const Signature& signature, const int32_t* evidence, Context context,
          Term term = kBrief);
    Lease(const Lease&) = delete;
    ~Lease();

    const Signature& signature() const;
    const Program& program() const;
    mrf_state* state() const { return state_.get(); }

    // As those of Program.
    void run(Context context, const mrf_query& query, mrf_answer& answer, Notes& said) const;
    void run_batch(Context context, const mrf_batch& batch, mrf_batch_answer& answer, Notes& said,
                   double row_time_limit = HUGE_VAL) const;

    // Lists the signature among those that have been served, as a run does.
    void mark_served() const;

   private:
    void release();

    ProgramCache& cache_;
    Entry* entry_ = nullptr;
    Program::State state_ = {nullptr, nullptr};
    Term term_;
  };

  struct RecentSignature {
    Signature signature;
    std::shared_ptr<const Structure> structure;
    std::vector<int32_t> evidence;  // Of the query that observed least, which is the hardest. Empty for none.
  };

  // The recent signatures that have had an answer, the oldest first.
  std::vector<RecentSignature> served();

 private:
  struct Entry {
    const Signature* signature = nullptr;
    std::shared_ptr<const Structure> structure;
    std::optional<mrf_estimate> estimate;
    std::optional<Error> refusal;
    std::unique_ptr<Program> program;
    bool compiled = false;
    std::vector<Program::State> idle;

    // Its leases, and a thread that changes it. While it has any, it is not dropped.
    size_t users = 0;
    size_t lasting_users = 0;
    bool changing = false;                             // One thread plans or compiles it, without the mutex.
    std::optional<std::list<Entry*>::iterator> place;  // In `recent_`.

    std::vector<int32_t> least_evidence;
    size_t least_observed = SIZE_MAX;
    std::atomic<bool> served = false;  // Set without the mutex.

    void note_evidence(const int32_t* evidence);
    double overhead() const;
  };

  enum class Stage { kAnyOutcome, kEstimate, kProgram };

  Entry& find(const Signature& signature, Stage need, Context context, Lock& lock);
  void touch(Entry& entry);
  template <class Work>
  void change(Entry& entry, Lock& lock, const Work& work);
  void plan(Entry& entry, Context context, Lock& lock);
  void compile(Entry& entry, Context context, Lock& lock);
  void drop_states(Entry& entry);
  void drop_program(Entry& entry);
  bool make_room(double bytes, const Entry& kept);
  void wait_for_room(Context context, Lock& lock);
  void wait(Context context, Lock& lock);
  void forget_other_threads();

  Planner planner_;
  uint64_t memory_limit_;
  Eviction eviction_;

  std::condition_variable changed_;
  std::unordered_map<Signature, Entry, Signature::Hash> entries_;
  std::list<Entry*> recent_;  // Those with something to drop, the most recently used first.
  double bytes_ = 0;          // Of all programs and states, by their estimates.
  double overhead_ = 0;       // Of the entries themselves.
  size_t working_ = 0;        // Leases and changes that will end by themselves.
  size_t waiting_ = 0;
  ForkSafeMutex mutex_{[this] { forget_other_threads(); }};
};

using Lease = ProgramCache::Lease;

}  // namespace mrf::core
