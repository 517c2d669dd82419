// What `mrf describe` says about a conditional random field: its labels and its strongest weights.
#pragma once

#include "host/cli/output/output.h"
#include "mrf/crf.hpp"

namespace mrf::cli {

void print_crf(const Crf& model, Output& out);
void write_crf(const Crf& model, Output& out);  // As JSON.

}  // namespace mrf::cli
