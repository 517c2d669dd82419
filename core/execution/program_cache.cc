#include "core/execution/program_cache.h"

#include <algorithm>
#include <tuple>

namespace mrf::core {
namespace {

// So many programs are kept whatever they take, within the limit. Older ones are kept while the whole is small.
constexpr size_t kRecentPrograms = 32;
constexpr double kSmallCacheBytes = 64 << 20;

template <class Action>
struct AtExit {
  explicit AtExit(Action last) : action(std::move(last)) {}
  AtExit(const AtExit&) = delete;
  ~AtExit() { action(); }
  Action action;
};

template <class Body>
void unlocked(std::unique_lock<std::mutex>& lock, const Body& body) {
  lock.unlock();
  const AtExit relock([&] { lock.lock(); });
  body();
}

}  // namespace

void ProgramCache::Entry::note_evidence(const int32_t* evidence) {
  if (least_observed == 0) return;
  const std::span states(evidence, evidence != nullptr ? structure->graph().variable_count : 0);
  const size_t observed = std::count_if(states.begin(), states.end(), [](int32_t state) { return state >= 0; });
  if (observed >= least_observed) return;
  least_evidence.assign(states.begin(), states.end());
  least_observed = observed;
}

double ProgramCache::Entry::overhead() const {
  return 2000 + 8 * static_cast<double>(signature->evidence.size()) + structure->bytes();
}

ProgramCache::ProgramCache(Planner planner, uint64_t memory_limit, Eviction eviction)
    : planner_(std::move(planner)), memory_limit_(memory_limit), eviction_(eviction) {}

ProgramCache::ProgramCache(const mrf_inference* backend, uint64_t memory_limit)
    : ProgramCache(
          [backend](const mrf_problem& problem, Context context) {
            return std::make_unique<Program>(Provider{backend}, problem, context);
          },
          memory_limit, Eviction::kNever) {}

mrf_estimate ProgramCache::plan(const Signature& signature, Context context) {
  Lock lock(mutex_);
  for (;; wait_for_room(context, lock)) {
    Entry& entry = find(signature, Stage::kEstimate, context, lock);
    if (entry.refusal) throw Error(*entry.refusal);
    if (make_room(0, entry) || eviction_ == Eviction::kLeastRecent) return *entry.estimate;
  }
}

std::optional<double> ProgramCache::plan_if_quick(const Signature& signature, double most_seconds, Context context) {
  Lock lock(mutex_);
  Entry& entry = find(signature, Stage::kAnyOutcome, context, lock);
  if (entry.refusal) return std::nullopt;
  if (entry.estimate->kind == MRF_KIND_EXACT && entry.estimate->seconds <= most_seconds) return entry.estimate->seconds;
  if (!entry.compiled && entry.users == 0) drop_program(entry);
  return std::nullopt;
}

std::vector<ProgramCache::RecentSignature> ProgramCache::served() {
  std::vector<RecentSignature> all;
  const Lock lock(mutex_);
  for (const Entry* entry : recent_) {
    if (entry->served && all.size() < kRecentPrograms) {
      all.push_back({*entry->signature, entry->structure, entry->least_evidence});
    }
  }
  std::reverse(all.begin(), all.end());
  return all;
}

// The entry has a refusal or an estimate. A plan that was too large may have met a passing lack of memory, so whoever
// depends on it tries again.
ProgramCache::Entry& ProgramCache::find(const Signature& signature, Stage need, Context context, Lock& lock) {
  for (;; wait(context, lock)) {
    const bool is_latest = !recent_.empty() && *recent_.front()->signature == signature;
    Entry* entry = is_latest ? recent_.front() : nullptr;
    if (entry == nullptr) {
      const auto [found, is_new] = entries_.try_emplace(signature);
      entry = &found->second;
      if (is_new) {
        entry->signature = &found->first;
        entry->structure = signature.structure->shared_from_this();
        overhead_ += entry->overhead();
      }
      touch(*entry);
      if (is_new) make_room(0, *entry);
    }
    if (entry->changing) continue;
    if (need != Stage::kAnyOutcome && entry->refusal && entry->refusal->status() == MRF_TOO_LARGE)
      entry->refusal.reset();
    if (!entry->refusal && (need == Stage::kProgram ? entry->program == nullptr : !entry->estimate))
      plan(*entry, context, lock);
    return *entry;
  }
}

void ProgramCache::touch(Entry& entry) {
  if (entry.place) return recent_.splice(recent_.begin(), recent_, *entry.place);
  entry.place = recent_.insert(recent_.begin(), &entry);
}

template <class Work>
void ProgramCache::change(Entry& entry, Lock& lock, const Work& work) {
  entry.changing = true;
  ++entry.users;
  ++working_;
  const AtExit done([&] {
    entry.changing = false;
    --entry.users;
    --working_;
    changed_.notify_all();
  });
  unlocked(lock, work);
}

void ProgramCache::plan(Entry& entry, Context context, Lock& lock) {
  std::unique_ptr<Program> program;
  try {
    change(entry, lock, [&] { program = planner_(entry.signature->problem(memory_limit_), context); });
  } catch (const Error& error) {
    if (error.status() != MRF_TOO_LARGE && error.status() != MRF_UNSUPPORTED) throw;
    entry.refusal = error;
    return;
  }
  entry.estimate = program->estimate();
  entry.program = std::move(program);
  bytes_ += entry.estimate->program_bytes;
}

// A program is compiled once, so after a failure the next try needs a new plan.
void ProgramCache::compile(Entry& entry, Context context, Lock& lock) {
  try {
    change(entry, lock, [&] {
      entry.program->compile(context);
      if (eviction_ == Eviction::kNever) entry.program->notes.pass_warnings_to(context);
    });
  } catch (...) {
    drop_program(entry);
    throw;
  }
  entry.compiled = true;
}

void ProgramCache::drop_states(Entry& entry) {
  if (!entry.idle.empty()) bytes_ -= static_cast<double>(entry.idle.size()) * entry.estimate->state_bytes;
  entry.idle.clear();
}

void ProgramCache::drop_program(Entry& entry) {
  if (entry.program != nullptr) bytes_ -= entry.estimate->program_bytes;
  entry.program = nullptr;
}

// Drops what nobody is using, least recently used first. Says whether `bytes` more then fit.
bool ProgramCache::make_room(double bytes, const Entry& kept) {
  const auto limit = static_cast<double>(memory_limit_);
  const auto fits = [&] { return bytes_ + bytes <= limit + 1; };  // The sum may have been rounded.
  const auto is_crowded = [&] {
    return recent_.size() > kRecentPrograms &&
           (eviction_ == Eviction::kNever || bytes_ + overhead_ > std::min(kSmallCacheBytes, limit / 8));
  };
  for (auto place = recent_.end(); place != recent_.begin() && (!fits() || is_crowded());) {
    Entry& entry = **--place;
    if (&entry == &kept) continue;
    drop_states(entry);
    if (entry.users > (eviction_ == Eviction::kNever ? entry.lasting_users : 0)) continue;
    place = recent_.erase(place);
    entry.place.reset();
    if (eviction_ == Eviction::kNever) continue;
    drop_program(entry);
    overhead_ -= entry.overhead();
    entries_.erase(entries_.find(*entry.signature));
  }
  return fits();
}

void ProgramCache::wait_for_room(Context context, Lock& lock) {
  if (working_ > 0) return wait(context, lock);
  if (eviction_ == Eviction::kLeastRecent) {
    throw Error(MRF_TOO_LARGE,
                "results that continue hold all the memory that the limit allows; free some, or raise it");
  }
  throw Error(MRF_TOO_LARGE, "the programs for " + std::to_string(entries_.size()) +
                                 " different structures need more memory than the limit; raise the memory limit");
}

void ProgramCache::wait(Context context, Lock& lock) {
  unlocked(lock, [&] { context.throw_if_stopped(); });
  ++waiting_;
  changed_.wait_for(lock, std::chrono::milliseconds(5));
  --waiting_;
}

// After a fork. The states that they had leased are lost, and so is a program that one was compiling.
void ProgramCache::forget_other_threads() {
  if (working_ + waiting_ == 0) return;
  renew(changed_);
  working_ = waiting_ = 0;
  bytes_ = 0;
  for (auto& [signature, entry] : entries_) {
    if (std::exchange(entry.changing, false)) {
      std::ignore = entry.program.release();
      entry.lasting_users = 0;
    }
    entry.users = entry.lasting_users;
    if (entry.program == nullptr) continue;
    const auto states = static_cast<double>(entry.idle.size() + entry.users);
    bytes_ += entry.estimate->program_bytes + states * entry.estimate->state_bytes;
  }
}

ProgramCache::Lease::Lease(ProgramCache& cache, const Signature& signature, const int32_t* evidence, Context context,
                           Term term)
    : cache_(cache), term_(term) {
  Lock lock(cache.mutex_);
  for (;; cache.wait_for_room(context, lock)) {
    entry_ =
        &cache.find(signature, Stage::kProgram, context, lock);  // Again after each wait, in which it may be dropped.
    if (entry_->refusal) throw Error(*entry_->refusal);
    if (!entry_->idle.empty() || cache.make_room(entry_->estimate->state_bytes, *entry_)) break;
  }
  entry_->note_evidence(evidence);
  ++entry_->users;
  ++(term_ == kBrief ? cache.working_ : entry_->lasting_users);
  if (!entry_->idle.empty()) {
    state_ = std::move(entry_->idle.back());
    entry_->idle.pop_back();
    return;
  }
  cache.bytes_ += entry_->estimate->state_bytes;
  try {
    entry_->idle.reserve(entry_->users);  // So that giving the state back cannot fail.
    if (!entry_->compiled) cache.compile(*entry_, context, lock);
    unlocked(lock, [&] { state_ = program().new_state(context); });
  } catch (...) {
    cache.bytes_ -= entry_->estimate->state_bytes;
    release();
    throw;
  }
}

ProgramCache::Lease::~Lease() {
  const Lock lock(cache_.mutex_);
  entry_->idle.push_back(std::move(state_));
  release();
}

void ProgramCache::Lease::release() {
  --entry_->users;
  --(term_ == kBrief ? cache_.working_ : entry_->lasting_users);
  if (cache_.waiting_ > 0) cache_.changed_.notify_all();
}

const Signature& ProgramCache::Lease::signature() const { return *entry_->signature; }

const Program& ProgramCache::Lease::program() const { return *entry_->program; }

void ProgramCache::Lease::run(Context context, const mrf_query& query, mrf_answer& answer, Notes& said) const {
  program().run(context, state(), query, answer, said);
  mark_served();
}

void ProgramCache::Lease::run_batch(Context context, const mrf_batch& batch, mrf_batch_answer& answer, Notes& said,
                                    double row_time_limit) const {
  program().run_batch(context, state(), batch, answer, said, row_time_limit);
  mark_served();
}

void ProgramCache::Lease::mark_served() const {
  if (!entry_->served) entry_->served = true;  // Reading is cheaper, between cores.
}

}  // namespace mrf::core
