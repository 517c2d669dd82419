#include "host/crf/dictionary.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "host/runtime/messages.h"

namespace mrf::runtime::crf {
namespace {

constexpr size_t kBatch = 64;

}  // namespace

size_t Dictionary::position(const Key& key) const {
  for (size_t at = home(key.hash);; at = home(at + 1)) {
    const auto [hash, number] = slots_[at];
    if (number == kAbsent || (hash == key.hash && group(number) == key.group && name(number) == key.name)) return at;
  }
}

void Dictionary::find_all(std::span<const Key> keys, uint32_t* numbers) const {
  for (size_t begin = 0; begin < keys.size(); begin += kBatch) {
    const size_t end = std::min(keys.size(), begin + kBatch);
    for (size_t i = begin; i < end; ++i) __builtin_prefetch(&slots_[home(keys[i].hash)]);
    for (size_t i = begin; i < end; ++i) {
      size_t at = home(keys[i].hash);
      while (slots_[at].hash != keys[i].hash && slots_[at].number != kAbsent) at = home(at + 1);
      numbers[i] = slots_[at].number;
      __builtin_prefetch(&records_[std::min(numbers[i], size())]);
    }
    for (size_t i = begin; i < end; ++i)
      __builtin_prefetch(text_.data() + records_[std::min(numbers[i], size())].start);
    for (size_t i = begin; i < end; ++i) {
      const uint32_t guess = numbers[i];
      if (guess != kAbsent && (group(guess) != keys[i].group || name(guess) != keys[i].name))
        numbers[i] = find(keys[i]);
    }
  }
}

uint32_t Dictionary::add(const Key& key) {
  reserve(size() + size_t{1});
  Slot& slot = slots_[position(key)];
  if (slot.number != kAbsent) return slot.number;
  if (text_.size() + key.name.size() >= kAbsent) fail(MRF_TOO_LARGE, "the attributes' names take more than 4 GiB");
  text_.insert(text_.end(), key.name.begin(), key.name.end());
  records_.back().group = key.group;
  records_.push_back({static_cast<uint32_t>(text_.size()), 0});
  slot = {key.hash, size() - 1};
  return slot.number;
}

void Dictionary::add_all(std::span<const Key> keys) {
  reserve(size() + keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i + 16 < keys.size()) __builtin_prefetch(&slots_[home(keys[i + 16].hash)]);
    add(keys[i]);
  }
}

void Dictionary::reserve(size_t count) {
  if (2 * count <= slots_.size()) return;
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * count)))) {
    if (slot.number == kAbsent) continue;
    size_t at = home(slot.hash);
    while (slots_[at].number != kAbsent) at = home(at + 1);
    slots_[at] = slot;
  }
}

}  // namespace mrf::runtime::crf
