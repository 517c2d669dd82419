// Large blocks of memory. Fresh pages cost more than most of the arithmetic that is done on them, and huge ones least.
#pragma once

#include <sys/mman.h>

#include <cmath>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

namespace mrf::core {

inline constexpr size_t kHugePage = size_t{2} << 20;

inline size_t alignment_for(double bytes) { return 2 * bytes >= kHugePage ? kHugePage : 64; }

// What a block of this size takes.
inline double allocated_bytes(double bytes) {
  const auto alignment = static_cast<double>(alignment_for(bytes));
  return std::ceil(bytes / alignment) * alignment;
}

// Uninitialised, aligned to a cache line at least, and to be given to std::free.
inline void* allocate_pages(size_t bytes) {
  const size_t alignment = alignment_for(static_cast<double>(bytes));
  const auto whole = static_cast<size_t>(allocated_bytes(static_cast<double>(bytes)));
  void* block = std::aligned_alloc(alignment, whole);
  if (block == nullptr) throw std::bad_alloc();
  if (alignment == kHugePage) madvise(block, whole, MADV_HUGEPAGE);  // Only advice: a refusal changes nothing.
  return block;
}

// Reserves room in a vector, on huge pages as far as they fit in it.
template <class T>
void reserve_pages(std::vector<T>& values, size_t count) {
  values.reserve(count);
  void* start = values.data();
  size_t bytes = count * sizeof(T);
  if (std::align(kHugePage, kHugePage, start, bytes)) madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

template <class T>
std::vector<T> vector_on_pages(size_t count, const T& value = T()) {
  std::vector<T> values;
  reserve_pages(values, count);
  values.resize(count, value);
  return values;
}

}  // namespace mrf::core
