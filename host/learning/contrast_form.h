// The weights that a statistician would give a log-linear model.
#pragma once

#include "host/runtime/model/model.h"

namespace mrf::runtime {

// Why a model without weights has no contrast form, or null.
const char* obstacle_to_contrasts(const Model& model);

// The same distribution, with a named weight for each log odds, log odds ratio and higher interaction, against the
// variables' first states. Unlike the entries of tables, these are identified.
Model in_contrast_form(const Model& model);

}  // namespace mrf::runtime
