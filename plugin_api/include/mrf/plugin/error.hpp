// A status and its message, as an exception.
#pragma once

#include <stdexcept>
#include <string>

#include "mrf/plugin/status.h"

namespace mrf {

class Error : public std::runtime_error {
 public:
  Error(mrf_status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  mrf_status status() const { return status_; }

 private:
  mrf_status status_;
};

[[noreturn]] inline void throw_impossible() {
  throw Error(MRF_IMPOSSIBLE, "the evidence is impossible: every assignment that agrees with it has measure zero");
}

// Runs `body` at a C boundary: an exception becomes a status, and its message goes to `explain`.
template <class Body, class Explain>
mrf_status to_status(const Body& body, const Explain& explain) noexcept {
  try {
    body();
    return MRF_OK;
  } catch (const Error& error) {
    explain(error.what());
    return error.status();
  } catch (const std::bad_alloc&) {
    explain("out of memory");
    return MRF_TOO_LARGE;
  } catch (const std::exception& error) {
    explain(error.what());
    return MRF_FAILED;
  } catch (...) {
    explain("an unknown exception was thrown");
    return MRF_FAILED;
  }
}

}  // namespace mrf
