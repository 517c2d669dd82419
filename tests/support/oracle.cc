#include "tests/support/oracle.h"

#include <gtest/gtest.h>

#include "host/conformance/comparison.h"

namespace mrf::test {

void expect_right(const Case& model, const Question& question, const Reply& reply, double tolerance) {
  try {
    conformance::require_within(model, question, reply, tolerance);
  } catch (const conformance::Violation& violation) {
    ADD_FAILURE() << violation.what();
  }
}

}  // namespace mrf::test
