// The two directions between the C API and C++.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "mrf/library.h"
#include "mrf/plugin/error.hpp"
#include "mrf/plugin/sized.hpp"

namespace mrf {

// Turns the status of a C call into an exception.
inline void check(mrf_status status) {
  if (status != MRF_OK) throw Error(status, mrf_last_error());
}

inline namespace detail {

// Runs `body` as a C call.
template <class Body>
mrf_status guard(const Body& body) noexcept {
  return to_status(body, mrf_set_last_error);
}

template <auto Free>
struct Freer {
  template <class T>
  void operator()(T* object) const {
    Free(object);
  }
};

// Owns an object of the C API.
template <class T, auto Free>
using Handle = std::unique_ptr<T, Freer<Free>>;

// Calls a C function whose last parameter receives what it makes.
template <class T, class Function, class... Arguments>
T made(Function function, Arguments... arguments) {
  T value{};
  check(function(arguments..., &value));
  return value;
}

// Calls a C function that hands over the bytes of an object.
template <class Function, class T>
std::string bytes_from(Function function, const T* object) {
  std::optional<std::string> bytes;
  const auto take = [](void* place, const char* data, size_t length) {
    guard([&] { static_cast<std::optional<std::string>*>(place)->emplace(data, length); });
  };
  check(function(object, take, &bytes));
  if (!bytes) throw std::bad_alloc();
  return std::move(*bytes);
}

// A C caller's struct that starts with its size, in our layout. NULL stands for all its defaults.
template <class Struct>
Struct c_options(const Struct* options, const char* name) {
  if (options == nullptr) return sized<Struct>();
  if (options->size == 0) throw Error(MRF_INVALID, std::string("set the size field of ") + name + " to its sizeof");
  const char* bytes = reinterpret_cast<const char*>(options);
  for (size_t unknown = sizeof(Struct); unknown < options->size; ++unknown) {
    if (bytes[unknown] == 0) continue;
    throw Error(MRF_UNSUPPORTED, std::string(name) + " sets a field that came after mrfkit " + mrf_version());
  }
  return read_sized(options);
}

}  // namespace detail
}  // namespace mrf
