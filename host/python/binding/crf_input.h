// From Python's features to a CRF's input. _crf_inputs.py describes what is accepted.
#pragma once

#include "host/python/binding/binding.h"
#include "mrf/crf_input.hpp"

namespace mrf::python {

// A label that is a gap is unknown, and so are those of the nodes past the last label.
CrfInput read_input(mrf_crf_shape shape, nb::handle input, nb::handle labels);

}  // namespace mrf::python
