// The answer to a query, which stays in the library's memory until Python asks for a part of it.
#pragma once

#include "host/python/binding/binding.h"

namespace mrf::python {

struct Answer {
  // The value of a key, or None.
  nb::object value(std::string_view key) const;

  // That of a key with a number for each state, as a flat array; or None.
  nb::object by_state(std::string_view key) const;

  // The best assignment, as state numbers; or None.
  nb::object best() const;

  // Two dicts: all that `by_state` gives, and all other values.
  nb::tuple stored() const;

  Request request;  // As much of it as reports::write_answer uses.
  Result result;
};

}  // namespace mrf::python
