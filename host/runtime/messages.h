// Phrases for error messages.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <string>
#include <string_view>

#include "mrf/plugin/error.hpp"

namespace mrf::runtime {

template <class... Arguments>
[[noreturn]] void fail(mrf_status status, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(status, fmt::format(format, std::forward<Arguments>(arguments)...));
}

// Runs `body`, and puts place() before the message of an Error that it throws.
template <class Place, class Body>
auto at(const Place& place, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", place(), error.what());
  }
}

// "a, b, c", cut short when there are many.
std::string listing(size_t count, const std::function<std::string(size_t)>& name);

}  // namespace mrf::runtime
