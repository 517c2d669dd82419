// What fitting a model and training a CRF share.
#pragma once

#include "host/python/binding/call.h"
#include "mrf/fit.hpp"

namespace mrf::python {

// `on_iteration` is None, or takes a dict of an iteration's figures.
TrainingOptions watched_by(Call& call, TrainingOptions options, nb::handle on_iteration);

// The model, its report, and any KeyboardInterrupt.
nb::tuple run_fit(Call& call, const Host& host, const Model& model, const Rows& rows, uint64_t row_count,
                  FitOptions options, const TrainingOptions& training, nb::handle on_iteration);

nb::dict describe_report(const TrainingReport& report, const TrainingOptions& options);

}  // namespace mrf::python
