// How a plugin broke a rule, as an exception. What a plugin itself reports is an mrf::Error.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace mrf::conformance {

class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
void require(bool kept, fmt::format_string<Arguments...> otherwise, Arguments&&... arguments) {
  if (!kept) throw Violation(fmt::format(otherwise, std::forward<Arguments>(arguments)...));
}

}  // namespace mrf::conformance
