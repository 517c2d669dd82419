// Counts this program's calls of operator new, unless a sanitizer needs that to itself.
#ifndef MRF_SANITIZED

#include <gtest/gtest.h>

#include <cstdlib>
#include <new>

#include "plugins/gibbs/sampler.h"
#include "tests/plugins/gibbs/models.h"
#include "tests/plugins/gibbs/rig.h"

namespace {
thread_local size_t allocations = 0;
}

// Were they inlined, the compiler would see `free` meet `new`, and warn.
[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void* operator new(size_t size) {
  if (void* const memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

namespace mrf::gibbs {
namespace {

TEST(Continuing, TrainingStepsDoNotAllocate) {
  test::Case with_rare_state = test::grid_case(1, 2, 2, 3, 0.5);
  with_rare_state.log_tables[0] = -100;
  for (const test::Case& model : {test::grid_case(1, 3, 3, 2, 0.5), with_rare_state, test::parity()}) {
    Rig rig(model, {}, MRF_COUNTS, 1000);
    const size_t at_first = allocations;
    Sampler sampler(rig.program, 1);
    ASSERT_GT(allocations, at_first);
    std::vector<double> counts(model.log_tables.size());
    const mrf_query query{.outputs = MRF_COUNTS, .log_tables = rig.model.log_tables.data(), .continues = 1};
    mrf_answer answer{.counts = counts.data()};
    sampler.run(rig.context.view(), query, answer);
    const size_t before = allocations;
    for (int step = 0; step < 130; ++step) {
      rig.model.log_tables[1] += 0.01;
      sampler.run(rig.context.view(), query, answer);
    }
    EXPECT_EQ(allocations, before);
  }
}

}  // namespace
}  // namespace mrf::gibbs

#endif
