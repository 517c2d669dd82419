#include "plugins/gibbs/wavefront.h"

#include <gmock/gmock.h>

#include "core/random.h"
#include "tests/support/driver.h"

namespace mrf::gibbs {
namespace {

test::Case scattered_case() {
  test::Case model(std::vector<uint32_t>(2000, 2));
  core::Random random(1);
  for (int edge = 0; edge < 4000; ++edge)
    model.add_factor({random.below(1000), 1000 + random.below(1000)}, {2, 1, 1, 2});
  return model;
}

// When a chunk is redrawn, each neighbour must have been redrawn just as often as in plain sweeps, and by no other
// part in the same phase.
TEST(Wavefront, NeighboursTakeTurnsAndNeverRunAtOnce) {
  for (const test::Case& model :
       {test::grid_case(1, 200, 5, 3, 1), test::grid_case(1, 50, 50, 2, 1), scattered_case()}) {
    const LanePlan plan(model.graph(), Incidence(model.graph()), nullptr, kLanes, false);
    for (const uint32_t parts : {1, 2, 5}) {
      std::vector<uint32_t> done(plan.chunks.size());
      for (const Phase& phase : plan_wavefront(plan, 4, parts)) {
        std::vector<uint32_t> part_of(done.size(), parts);
        for (uint32_t part = 0; part < parts; ++part) {
          for (const uint32_t chunk : phase[part]) {
            for (const uint32_t other : plan.neighbours[chunk]) {
              ASSERT_EQ(done[other], done[chunk] + (other < chunk ? 1 : 0));
              ASSERT_TRUE(part_of[other] == part || part_of[other] == parts);
            }
            part_of[chunk] = part;
            ++done[chunk];
          }
        }
      }
      EXPECT_THAT(done, testing::Each(4));
    }
  }
}

TEST(Wavefront, WavesGiveWhatSingleSweepsDo) {
  const test::Case model = test::grid_case(1, 220, 220, 2, 0.3);
  test::Question question{.outputs = MRF_MARGINALS, .options = {{"sweeps", 70}, {"burn_in", 0}, {"chains", 20}}};
  const std::vector<double> in_waves = test::ask("gibbs", model, question).marginals;
  question.threads = 3;
  EXPECT_EQ(test::ask("gibbs", model, question).marginals, in_waves);
  question.outputs |= MRF_COUNTS;  // They are recorded after every sweep.
  EXPECT_EQ(test::ask("gibbs", model, question).marginals, in_waves);
}

}  // namespace
}  // namespace mrf::gibbs
