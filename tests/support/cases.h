// Small models, known and generated.
#pragma once

#include "host/conformance/cases.h"

namespace mrf::test {

using conformance::Case;
using conformance::CaseOptions;
using conformance::grid_case;
using conformance::random_case;
using conformance::students;

}  // namespace mrf::test
