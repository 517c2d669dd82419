// A variable or a state is named by the text of whatever stands for it.
#pragma once

#include "host/python/binding/binding.h"

namespace mrf::python {

// pandas holds 1 as 1.0 in a column with gaps, and that is "1" too.
std::string name_of(nb::handle value);

// A lone string is one name.
Names names_of(nb::handle values);

// None, NaN, or what pandas or numpy has in place of a value.
bool is_gap(nb::handle value);

// From a mapping of variables to states, where a gap is not seen.
Assignment observed_states(const Model& model, nb::handle mapping);

}  // namespace mrf::python
