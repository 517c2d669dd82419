// The attributes of a model or a data set, numbered in the order that they were added.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "core/archive.h"

namespace mrf::runtime::crf {

inline constexpr uint32_t kAbsent = UINT32_MAX;

// One name is a different attribute in each group of tables.
struct Key {
  Key(uint32_t table_group, std::string_view text);

  std::string_view name;
  uint32_t group;
  uint32_t hash;
};

// Tagging is mostly look-ups in a table far larger than the cache. So it is flat, with open addressing, and looks up
// many keys at a time, fetching each one's memory while it works on the others.
class Dictionary {
 public:
  uint32_t size() const { return static_cast<uint32_t>(records_.size() - 1); }
  uint32_t group(uint32_t number) const { return records_[number].group; }
  std::string_view name(uint32_t number) const {
    return {text_.data() + records_[number].start, records_[number + 1].start - records_[number].start};
  }
  Key key(uint32_t number) const { return {group(number), name(number)}; }

  // The number of each key, or kAbsent.
  uint32_t find(const Key& key) const { return slots_[position(key)].number; }
  void find_all(std::span<const Key> keys, uint32_t* numbers) const;

  // Returns its number, which is an old one if it was there.
  uint32_t add(const Key& key);
  void add_all(std::span<const Key> keys);
  void reserve(size_t count);

  void transfer(core::Archive& archive) { archive(slots_, records_, text_); }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = kAbsent;
  };
  struct Record {
    uint32_t start;  // Of its name.
    uint32_t group;
  };

  size_t home(uint32_t hash) const { return hash & (slots_.size() - 1); }
  size_t position(const Key& key) const;  // Its slot, or the empty one where it would go.

  std::vector<Slot> slots_ = std::vector<Slot>(16);  // A power of two, and at most half full.
  std::vector<Record> records_ = {{0, 0}};           // With one past the last.
  std::vector<char> text_;
};

// Eight bytes at a time, each folded in through a full-width product.
[[gnu::always_inline]] inline Key::Key(uint32_t table_group, std::string_view text) : name(text), group(table_group) {
  const auto word = [&]<class Word>(Word value, size_t at) -> uint64_t {
    std::memcpy(&value, text.data() + at, sizeof(Word));
    return value;
  };
  uint64_t state = (uint64_t{group} << 32 | text.size()) * 0x9e3779b97f4a7c15;
  const auto fold = [&](uint64_t bits) {
    __extension__ const auto product = static_cast<unsigned __int128>(state ^ bits) * 0xd6e8feb86659fd93;
    state = static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
  };
  if (text.size() >= 8) {
    for (size_t at = 0; at + 8 < text.size(); at += 8) fold(word(uint64_t{}, at));
    fold(word(uint64_t{}, text.size() - 8));
  } else if (text.size() >= 4) {
    fold(word(uint32_t{}, 0) << 32 | word(uint32_t{}, text.size() - 4));
  } else {
    for (const char letter : text) fold(static_cast<uint8_t>(letter));
  }
  hash = static_cast<uint32_t>(state >> 32) ^ static_cast<uint32_t>(state);
}

}  // namespace mrf::runtime::crf
