// From Python's features to a CRF's input. _crf_inputs.py describes what is accepted.
#pragma once

#include "host/python/binding/binding.h"
#include "mrf/crf_input.hpp"

namespace mrf::python {

// A text for each node, or nothing where its label is unknown. An empty list leaves them all unknown.
using Labels = std::vector<std::optional<std::string>>;

CrfInput read_input(mrf_crf_shape shape, nb::handle input, const Labels& labels);

}  // namespace mrf::python
