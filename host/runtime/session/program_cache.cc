#include "host/runtime/session/program_cache.h"

#include <algorithm>

#include "core/log_space.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

constexpr size_t kMostPrograms = 32;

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

double ProgramCache::Entry::bytes() const {
  if (program == nullptr) return 0;
  return program->estimate().program_bytes +
         static_cast<double>(idle.size() + leased) * program->estimate().state_bytes;
}

void ProgramCache::Entry::note_evidence(const int32_t* evidence, size_t variable_count) {
  if (least_observed == 0) return;
  const std::span states(evidence, evidence != nullptr ? variable_count : 0);
  const size_t observed = std::count_if(states.begin(), states.end(), [](int32_t state) { return state >= 0; });
  if (observed >= least_observed) return;
  least_evidence.assign(states.begin(), states.end());
  least_observed = observed;
}

ProgramCache::ProgramCache(const mrf_model& model, Backend backend, uint64_t lineage)
    : model_(model), backend_(std::move(backend)), lineage_(lineage) {
  const std::vector<double>& log_tables = model_->log_tables();
  for (size_t entry = 0; entry < log_tables.size(); ++entry) {
    if (log_tables[entry] == core::kLogZero) zeros_.push_back(entry);
  }
}

mrf_table_promise ProgramCache::table_promise(const mrf_request& request) const {
  if (request.log_tables == nullptr) return MRF_TABLES_CONSTANT;
  const auto stays = [&](size_t entry) { return request.log_tables[entry] == core::kLogZero; };
  return std::all_of(zeros_.begin(), zeros_.end(), stays) ? MRF_ZEROS_STAY : MRF_TABLES_VARY;
}

Promises ProgramCache::strongest_promises(const mrf_request& request) const {
  if (request.evidence == nullptr) return {table_promise(request), EvidencePromise::kNothing};
  return {table_promise(request), budget().run_count == 1 ? EvidencePromise::kStates : EvidencePromise::kVariables};
}

mrf_estimate ProgramCache::estimate(const mrf_request& request, Context context) const {
  const Signature signature(request, strongest_promises(request), model_.graph());
  return backend_.plan(signature.problem(model_, budget()), context)->estimate();
}

std::vector<ProgramCache::Precedent> ProgramCache::precedents() {
  std::vector<Precedent> served;
  const Lock lock(mutex_);
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (entry->has_answered) served.push_back({entry->signature, entry->least_evidence});
  }
  return served;
}

// One cheap program serves all evidence. A costly one is cut down to the variables that are observed.
ProgramCache::Entry& ProgramCache::entry_for(const mrf_request& request, Context context, Lock& lock) {
  const Promises strongest = strongest_promises(request);
  if (strongest.evidence == EvidencePromise::kVariables) {
    Entry& general = find_or_add(request, {strongest.tables, EvidencePromise::kNothing}, true, context, lock);
    if (general.cheap) return general;
  }
  return find_or_add(request, strongest, false, context, lock);
}

ProgramCache::Entry& ProgramCache::find_or_add(const mrf_request& request, Promises promises, bool only_if_cheap,
                                               Context context, Lock& lock) {
  for (;; wait(context, lock)) {
    const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
      return (only_if_cheap || entry.program != nullptr) && entry.signature.matches(request, promises);
    });
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return *found;
    }
    if (!compiling_) break;
  }

  compiling_ = true;
  const AtExit done([&] {
    compiling_ = false;
    reserved_bytes_ = 0;
    changed_.notify_all();
  });
  std::list<Entry> added;
  Entry& entry = added.emplace_back(Signature(request, promises, model_.graph()));
  unlocked(lock, [&] { plan(entry, only_if_cheap, context); });
  const double bytes = entry.program != nullptr ? entry.program->bytes() : 0;
  while (!has_room(bytes, nullptr)) wait_for_room(context, lock);
  reserved_bytes_ = bytes;
  if (entry.program != nullptr) unlocked(lock, [&] { entry.program->compile(context); });
  entries_.splice(entries_.begin(), added);
  return entry;
}

void ProgramCache::plan(Entry& entry, bool only_if_cheap, Context context) const {
  try {
    entry.program = backend_.plan(entry.signature.problem(model_, budget()), context);
    backend_.admit(*entry.program, context);
    const Graph& graph = model_.graph();
    const double seconds_to_compile = 2e-3 + 1e-6 * graph.factor_count;
    entry.cheap =
        entry.program->estimate().kind == MRF_KIND_EXACT && entry.program->estimate().seconds <= seconds_to_compile;
  } catch (const Error& error) {
    if (!only_if_cheap || (error.status() != MRF_TOO_LARGE && error.status() != MRF_UNSUPPORTED)) throw;
  }
  if (only_if_cheap && !entry.cheap) entry.program = nullptr;
}

// Drops what nobody is using, least recently used first, until `bytes` more would fit.
bool ProgramCache::has_room(double bytes, const Entry* kept) {
  double excess = bytes + reserved_bytes_ - static_cast<double>(budget().memory_limit);
  for (const Entry& entry : entries_) excess += entry.bytes();
  for (auto entry = entries_.end(); entry != entries_.begin() && (excess > 0 || entries_.size() >= kMostPrograms);) {
    if (&*--entry == kept) continue;
    excess -= entry->bytes();
    entry->idle.clear();
    if (entry->leased > 0) {
      excess += entry->bytes();
    } else {
      entry = entries_.erase(entry);
    }
  }
  return excess <= 0;
}

void ProgramCache::wait_for_room(Context context, Lock& lock) {
  if (running_ == 0 && reserved_bytes_ == 0)
    fail(MRF_TOO_LARGE, "results that continue hold all the memory that the limit allows; free some, or raise it");
  wait(context, lock);
}

void ProgramCache::wait(Context context, Lock& lock) {
  unlocked(lock, [&] { context.throw_if_stopped(); });
  changed_.wait_for(lock, std::chrono::milliseconds(5));
}

ProgramCache::Lease::Lease(ProgramCache& cache, const mrf_request& request, Context context)
    : cache_(cache), lasting_(request.continues != 0) {
  Lock lock(cache.mutex_);
  for (;; cache.wait_for_room(context, lock)) {
    entry_ = &cache.entry_for(request, context, lock);  // Again after each wait, in which it may be dropped.
    if (!entry_->idle.empty() || cache.has_room(program().estimate().state_bytes, entry_)) break;
  }
  entry_->note_evidence(request.evidence, cache.model_.graph().variable_count);
  ++entry_->leased;
  if (!lasting_) ++cache.running_;
  if (!entry_->idle.empty()) {
    state_ = std::move(entry_->idle.back());
    entry_->idle.pop_back();
    return;
  }
  try {
    entry_->idle.reserve(entry_->leased);  // So that giving the state back cannot fail.
    unlocked(lock, [&] { state_ = program().new_state(context); });
  } catch (...) {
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
  --entry_->leased;
  if (!lasting_) --cache_.running_;
  cache_.changed_.notify_all();
}

void ProgramCache::Lease::note_answer() const {
  if (!entry_->has_answered) entry_->has_answered = true;  // Reading is cheaper, between cores.
}

const Program& ProgramCache::Lease::program() const { return *entry_->program; }

bool ProgramCache::Lease::serves(const mrf_request& request) const {
  return entry_->signature.matches(request, {cache_.table_promise(request), entry_->signature.promises().evidence});
}

}  // namespace mrf::runtime
