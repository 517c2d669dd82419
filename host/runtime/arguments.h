// What callers of the C API pass.
#pragma once

#include <span>

#include "host/runtime/messages.h"
#include "mrf/library.hpp"

namespace mrf::runtime {

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(MRF_INVALID, "{} is NULL", name);
  return *pointer;
}

// Runs a C function whose parameter `place` receives a new object.
template <class T, class Body>
mrf_status make(T** place, const char* name, const Body& body) {
  return guard([&] {
    T*& made = required(place, name);
    made = new T(body());
  });
}

template <class T>
std::span<const T> c_array(const T* values, uint64_t count, const char* name) {
  return {count > 0 ? &required(values, name) : nullptr, count};
}

}  // namespace mrf::runtime
