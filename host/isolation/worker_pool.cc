#include "host/isolation/worker_pool.h"

#include <algorithm>

#include "libmrf/worker.pb.h"

namespace mrf::runtime {

WorkerPool::WorkerPool(std::shared_ptr<const Configured> backend, uint64_t memory_limit)
    : backend_(std::move(backend)), memory_limit_(static_cast<double>(memory_limit)) {}

// Null if a new worker is needed.
WorkerPool::Member* WorkerPool::take(uint64_t program, uint64_t state, bool insist, plugin::Context context) {
  const auto fitness = [&](const std::unique_ptr<Member>& member) {
    const bool has_state = member->holdings.contains(state);
    return std::tuple(insist && has_state, !member->busy, has_state, member->holdings.contains(program));
  };
  for (;;) {
    std::unique_lock<std::mutex> lock(mutex_);
    const auto best = std::max_element(members_.begin(), members_.end(),
                                       [&](const auto& a, const auto& b) { return fitness(a) < fitness(b); });
    if (best == members_.end()) return nullptr;
    Member& member = **best;
    if (member.busy) {
      if (!insist || !member.holdings.contains(state)) return nullptr;
      freed_.wait_for(lock, std::chrono::milliseconds(5));
      lock.unlock();
      context.throw_if_stopped();
    } else if (member.worker.is_alive()) {
      member.busy = true;
      return &member;
    } else {
      members_.erase(best);
    }
  }
}

WorkerPool::Member* WorkerPool::start(plugin::Context context) {
  const PluginFile& file = backend_->plugin().file();
  auto member = std::make_unique<Member>(file);
  member->worker.load(file, backend_->settings(), context);
  const std::scoped_lock lock(mutex_);
  return members_.emplace_back(std::move(member)).get();
}

void WorkerPool::discard(uint64_t id) noexcept {
  const std::scoped_lock lock(mutex_);
  for (const auto& member : members_) {
    if (!member->holdings.contains(id)) continue;
    to_status([&] { member->discarded.push_back(id); }, [](const char*) {});
    if (!member->busy) sweep(*member);
  }
}

void WorkerPool::sweep(Member& member) noexcept {
  if (member.discarded.empty()) return;
  const auto free_discarded = [&] {
    proto::WorkerRequest request;
    request.set_action(proto::WorkerRequest::FREE);
    for (const uint64_t id : std::exchange(member.discarded, {})) {
      member.held_bytes -= member.holdings[id].bytes;
      member.holdings.erase(id);
      request.add_freed(id);
    }
    member.worker.tell(request);
  };
  to_status(free_discarded, [](const char*) {});
}

// After a fork. Another thread was changing them, so they cannot even be destroyed.
void WorkerPool::forget_busy_members() {
  core::renew(freed_);
  for (auto& member : members_) {
    if (member->busy) std::ignore = member.release();
  }
  std::erase(members_, nullptr);
}

uint64_t WorkerPool::peak_bytes() const {
  const std::scoped_lock lock(mutex_);
  uint64_t most = 0;
  for (const auto& member : members_) most = std::max(most, member->worker.peak_bytes());
  return most;
}

WorkerPool::Lease::Lease(WorkerPool& pool, uint64_t program, uint64_t state, bool insist, plugin::Context context)
    : pool_(pool), context_(context), member_(pool.take(program, state, insist, context)) {
  if (member_ == nullptr) member_ = pool.start(context);
}

WorkerPool::Lease::~Lease() {
  const std::scoped_lock lock(pool_.mutex_);
  member_->busy = false;
  sweep(*member_);
  if (member_->worker.has_ended()) {
    std::erase_if(pool_.members_, [&](const auto& member) { return member.get() == member_; });
  }
  pool_.freed_.notify_all();
}

proto::WorkerReply WorkerPool::Lease::call(proto::WorkerRequest& request, double array_bytes) const {
  // An array is in the worker as itself, in a message, and in a buffer that grows by doubling and never shrinks.
  constexpr double kCopies = 5;
  member_->most_array_bytes = std::max(member_->most_array_bytes, array_bytes);
  const double for_messages = member_->held_bytes + kCopies * member_->most_array_bytes;
  return member_->worker.call(request, context_, {pool_.memory_limit_, for_messages});
}

// Only the lease changes a busy member's holdings, so it may read them without the mutex.
WorkerPool::RemoteCopy* WorkerPool::Lease::find(uint64_t id) const {
  const auto found = member_->holdings.find(id);
  return found != member_->holdings.end() ? &found->second : nullptr;
}

void WorkerPool::Lease::add(uint64_t id, double bytes) const {
  const std::scoped_lock lock(pool_.mutex_);
  member_->held_bytes += bytes;
  member_->holdings[id] = {.bytes = bytes};
}

void WorkerPool::Lease::drop(uint64_t id) const {
  const std::scoped_lock lock(pool_.mutex_);
  member_->discarded.push_back(id);
}

}  // namespace mrf::runtime
