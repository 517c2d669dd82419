// The bytes of a checkpoint: numbers as they lie in memory, and a vector as its 64-bit length and then its values. One
// function both saves and restores an object, so the two cannot disagree:
//
//   void transfer(Archive& archive) { archive(step_, weights_); }
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "mrf/plugin/error.hpp"

namespace mrf::core {

static_assert(std::endian::native == std::endian::little, "checkpoints are little-endian");

// Bytes that it restores are a user's file. It never reads past them, or takes more memory than they fill.
class Archive {
 public:
  Archive() = default;  // For saving.
  explicit Archive(std::span<const uint8_t> bytes) : restoring_(true), unread_(bytes) {}

  bool restoring() const { return restoring_; }
  bool at_end() const { return unread_.empty(); }
  std::span<const uint8_t> saved() const { return saved_; }

  template <class... T>
  void operator()(T&... values) {
    (transfer(values), ...);
  }

  // For a vector that must have `count` values, all finite.
  template <class T>
  void numbers(std::vector<T>& values, size_t count) {
    transfer(values);
    if (!restoring_) return;
    require(values.size() == count && std::ranges::all_of(values, [](T value) { return std::isfinite(value); }));
  }

  // For what must be the same in the job that resumes.
  template <class T>
  void expect(T value) {
    T stored = value;
    transfer(stored);
    require(stored == value);
  }

  static void require(bool condition) {
    if (!condition) throw Error(MRF_INVALID, "the checkpoint is damaged, or was made for another job");
  }

 private:
  template <class T>
  requires std::is_trivially_copyable_v<T>
  void transfer(T& value) { transfer_bytes(&value, sizeof(T)); }

  template <class T>
  void transfer(std::vector<T>& values) {
    uint64_t count = values.size();
    transfer(count);
    if (restoring_) {
      require(count <= unread_.size() / sizeof(T));
      values.resize(count);
    }
    if (count > 0) transfer_bytes(values.data(), count * sizeof(T));
  }

  void transfer_bytes(void* data, size_t length) {
    if (restoring_) {
      require(length <= unread_.size());
      std::memcpy(data, unread_.data(), length);
      unread_ = unread_.subspan(length);
    } else {
      saved_.resize(saved_.size() + length);
      std::memcpy(saved_.data() + saved_.size() - length, data, length);
    }
  }

  bool restoring_ = false;
  std::span<const uint8_t> unread_;
  std::vector<uint8_t> saved_;
};

}  // namespace mrf::core
