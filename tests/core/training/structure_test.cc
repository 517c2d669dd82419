#include "core/training/named_structures.h"

#include <gmock/gmock.h>

#include "tests/support/failure.h"
#include "tests/support/recording_context.h"
#include "tests/support/training_case.h"

namespace mrf::core {
namespace {

TEST(Structure, NamesGiveTheirEdges) {
  const test::RecordingContext host;
  const std::vector<uint32_t> cardinalities = {2, 3, 1};
  EXPECT_THAT(structure_edges(host.view(), "independent", cardinalities, {}, {}), testing::IsEmpty());
  EXPECT_EQ(structure_edges(host.view(), "chain", cardinalities, {}, {}), (std::vector<Edge>{{0, 1}, {1, 2}}));
  EXPECT_EQ(structure_edges(host.view(), "pairs", cardinalities, {}, {}), (std::vector<Edge>{{0, 1}, {0, 2}, {1, 2}}));
  EXPECT_THAT(test::failure([&] { structure_edges(host.view(), "ring", cardinalities, {}, {}); }),
              testing::HasSubstr("ring"));
}

TEST(Structure, ChowLiuFindsTheTreeBehindTheRows) {
  const test::RecordingContext host(3);
  const std::vector<uint32_t> cardinalities(5, 2);
  const std::vector<Edge> tree = {{0, 3}, {1, 3}, {1, 4}, {2, 3}};
  test::Case truth(cardinalities);
  for (const auto& [first, second] : tree) truth.add_factor({first, second}, {3, 1, 1, 4});
  const auto data = test::TrainingCase::table(truth, 1, 2000, 0.1).examples[0];
  EXPECT_EQ(structure_edges(host.view(), "tree", cardinalities, data.rows, data.row_weights), tree);
}

}  // namespace
}  // namespace mrf::core
