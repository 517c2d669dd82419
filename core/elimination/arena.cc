#include "core/elimination/arena.h"

#include "core/pages.h"

namespace mrf::core {
namespace {

size_t in_whole_lines(size_t size) { return (size + 7) / 8 * 8; }

}  // namespace

// The best fit, or else the end.
size_t ArenaLayout::take(size_t size) {
  if (size < kSmall) {
    if (small_gaps_[size].empty()) return std::exchange(end_, end_ + size);
    const size_t offset = small_gaps_[size].back();
    small_gaps_[size].pop_back();
    return offset;
  }
  size = in_whole_lines(size);
  if (const auto fit = gaps_by_size_.lower_bound({size, 0}); fit != gaps_by_size_.end()) {
    const auto [room, offset] = *fit;
    remove_gap(gaps_.find(offset));
    if (room > size) {
      gaps_.emplace(offset + size, room - size);
      gaps_by_size_.emplace(room - size, offset + size);
    }
    return offset;
  }
  size_t offset = in_whole_lines(end_);
  if (!gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == end_) {
    offset = gaps_.rbegin()->first;
    remove_gap(std::prev(gaps_.end()));
  }
  end_ = offset + size;
  return offset;
}

void ArenaLayout::give_back(size_t offset, size_t size) {
  if (size < kSmall) return small_gaps_[size].push_back(offset);
  size = in_whole_lines(size);
  if (const auto after = gaps_.find(offset + size); after != gaps_.end()) {
    size += after->second;
    remove_gap(after);
  }
  if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
    if (--before; before->first + before->second == offset) {
      offset = before->first;
      size += before->second;
      remove_gap(before);
    }
  }
  gaps_.emplace(offset, size);
  gaps_by_size_.emplace(size, offset);
}

void ArenaLayout::remove_gap(std::map<size_t, size_t>::iterator gap) {
  gaps_by_size_.erase({gap->second, gap->first});
  gaps_.erase(gap);
}

double Arena::bytes_for(double size) { return allocated_bytes((size + 1) * sizeof(double)); }

Arena::Arena(size_t size, plugin::Context context) : entries_(nullptr, std::free) {
  const auto bytes = static_cast<size_t>(bytes_for(static_cast<double>(size)));
  entries_.reset(static_cast<double*>(allocate_pages(bytes)));

  // Threads that reach a fresh page together each have one cleared, and all but one are thrown away.
  if (context.threads() == 1 || bytes < kHugePage) return;
  context.parallel_for(bytes / kHugePage, [&](size_t page, uint32_t /*worker*/) {
    if (!context.should_stop()) data()[page * kHugePage / sizeof(double)] = 0;
  });
}

}  // namespace mrf::core
