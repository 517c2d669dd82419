// The programs and states of one backend on one model, kept within the memory limit.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "host/runtime/session/backend.h"
#include "host/runtime/session/signature.h"

namespace mrf::runtime {

// Which program serves a request depends on that request alone, so an answer never depends on earlier queries.
class ProgramCache {
  struct Entry;
  using Lock = std::unique_lock<std::mutex>;

 public:
  // The sole use of one state, until it is dropped. The cache must outlive it.
  class Lease {
   public:
    // Compiles if it must. When the memory limit allows no further state, it waits for another query to end.
    Lease(ProgramCache& cache, const mrf_request& request, Context context);
    Lease(const Lease&) = delete;
    ~Lease();

    const Program& program() const;
    mrf_state* state() const { return state_.get(); }
    bool serves(const mrf_request& request) const;

    // Says that the request was answered, which makes it a precedent.
    void note_answer() const;

   private:
    void release();

    ProgramCache& cache_;
    Entry* entry_ = nullptr;
    Program::State state_ = {nullptr, nullptr};
    bool lasting_;  // A result keeps it between queries, so nobody should wait for it.
  };

  // A kind of request that has been served.
  struct Precedent {
    Signature signature;
    std::vector<int32_t> evidence;  // Of the request that observed least, which is the hardest. Empty for none.
  };

  // The caches that follow one another in a session have one lineage, and no others have it.
  ProgramCache(const mrf_model& model, Backend backend, uint64_t lineage);

  const Backend& backend() const { return backend_; }
  uint64_t lineage() const { return lineage_; }
  const Budget& budget() const { return backend_.budget(); }

  mrf_estimate estimate(const mrf_request& request, Context context) const;

  // One for each program that is kept and has answered, the least recently used first.
  std::vector<Precedent> precedents();

 private:
  struct Entry {
    explicit Entry(Signature made_for) : signature(std::move(made_for)) {}

    Signature signature;
    std::unique_ptr<Program> program = nullptr;  // Null when it was only planned, and found not to be cheap.
    bool cheap = false;                          // So cheap that pruning by evidence would not repay compiling again.
    std::vector<Program::State> idle = {};
    size_t leased = 0;
    std::vector<int32_t> least_evidence = {};
    size_t least_observed = SIZE_MAX;
    std::atomic<bool> has_answered = false;  // Set without the mutex.

    double bytes() const;
    void note_evidence(const int32_t* evidence, size_t variable_count);
  };

  mrf_table_promise table_promise(const mrf_request& request) const;
  Promises strongest_promises(const mrf_request& request) const;
  Entry& entry_for(const mrf_request& request, Context context, Lock& lock);
  Entry& find_or_add(const mrf_request& request, Promises promises, bool only_if_cheap, Context context, Lock& lock);
  void plan(Entry& entry, bool only_if_cheap, Context context) const;
  bool has_room(double bytes, const Entry* kept);
  void wait_for_room(Context context, Lock& lock);
  void wait(Context context, Lock& lock);

  mrf_model model_;
  Backend backend_;
  uint64_t lineage_;
  std::vector<size_t> zeros_;  // The entries of the model's tables that are zero.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Entry> entries_;   // The most recently used first.
  size_t running_ = 0;         // Leases that will end by themselves.
  bool compiling_ = false;     // One thread at a time does, without the mutex.
  double reserved_bytes_ = 0;  // For what it compiles.
};

}  // namespace mrf::runtime
