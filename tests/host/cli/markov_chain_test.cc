#include "host/cli/chain/markov_chain.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::cli {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

GibbsChain chain_of(const test::Case& model, std::vector<std::vector<uint32_t>> blocks = {}) {
  return gibbs_chain(model.graph(), model.log_tables.data(), model.evidence.data(), std::move(blocks));
}

std::vector<double> after_a_step(const std::vector<double>& before, const TransitionMatrix& matrix) {
  std::vector<double> after(matrix.states);
  for (size_t from = 0; from < matrix.states; ++from) {
    for (size_t to = 0; to < matrix.states; ++to) after[to] += before[from] * matrix(from, to);
  }
  return after;
}

TEST(MarkovChain, TwoStatesFollowTheClosedForm) {
  const TransitionMatrix matrix{2, {0.9, 0.1, 0.3, 0.7}};
  const auto classes = closed_classes(matrix);
  EXPECT_TRUE(is_regular(classes));
  EXPECT_THAT(classes[0].stationary, Pointwise(DoubleNear(1e-15), {0.75, 0.25}));
  for (const double distance : {0.8, 0.5, 0.25, 0.1, 0.01, 1e-3, 1e-9}) {  // After t steps it is 0.75 * 0.6^t.
    EXPECT_EQ(mixing_steps(matrix, classes[0].stationary, distance),
              std::max(0.0, std::ceil(std::log(distance / 0.75) / std::log(0.6))));
  }
}

TEST(MarkovChain, FindsClosedClassesAndTheirPeriods) {
  const TransitionMatrix matrix{5, {0.2, 0.4, 0, 0, 0.4,  //
                                    0,   0,   1, 0, 0,    //
                                    0,   0,   0, 1, 0,    //
                                    0,   1,   0, 0, 0,    //
                                    0,   0,   0, 0, 1}};
  const auto classes = closed_classes(matrix);
  ASSERT_EQ(classes.size(), 2);
  EXPECT_FALSE(is_regular(classes));
  EXPECT_THAT(classes[0].states, ElementsAre(1, 2, 3));
  EXPECT_EQ(classes[0].period, 3);
  EXPECT_THAT(classes[0].stationary, Pointwise(DoubleNear(1e-15), {0.0, 1.0 / 3, 1.0 / 3, 1.0 / 3, 0.0}));
  EXPECT_THAT(classes[1].states, ElementsAre(4));
  EXPECT_EQ(classes[1].period, 1);
  EXPECT_EQ(mixing_steps(matrix, classes[0].stationary, 0.1), std::nullopt);
}

TEST(MarkovChain, CyclesOfTwoAndThreeMakeItAperiodic) {
  EXPECT_TRUE(is_regular(closed_classes({3, {0, 1, 0, 0.5, 0, 0.5, 1, 0, 0}})));
}

TEST(MarkovChain, IsAccurateWhenItSeldomMoves) {
  const auto classes = closed_classes({2, {1, 1e-200, 3e-200, 1}});
  EXPECT_THAT(classes[0].stationary, Pointwise(DoubleNear(1e-15), {0.75, 0.25}));
}

TEST(GibbsChain, ASweepLeavesTheDistributionUnchanged) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const double zeros = seed % 2 == 0 ? 0 : 0.3;
    const test::Case model = test::random_case(seed, {.zeros = zeros}, 4);
    const double log_z = test::brute_force(model).answer.log_z;
    for (const GibbsChain& chain : {chain_of(model), chain_of(model, {{1, 0}})}) {
      std::vector<double> truth;
      for (const auto& assignment : chain.assignments) {
        truth.push_back(std::exp(model.graph().log_measure(model.log_tables.data(), assignment.data()) - log_z));
      }
      EXPECT_THAT(after_a_step(truth, chain.matrix), Pointwise(DoubleNear(1e-12), truth)) << seed;
    }
    EXPECT_TRUE(zeros > 0 || is_regular(closed_classes(chain_of(model).matrix))) << seed;
  }
}

TEST(GibbsChain, StudentsSettleOnTheirDistribution) {
  const auto classes = closed_classes(chain_of(test::students()).matrix);
  EXPECT_NEAR(classes[0].stationary[0b0100], 4.131818223e-6, 1e-15);
}

TEST(GibbsChain, NeverMovesOnAnEqualityUnlessItIsABlock) {
  test::Case model({2, 2});
  model.add_factor({0, 1}, {1, 0, 0, 1});
  EXPECT_THAT(chain_of(model).matrix.entries, ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(chain_of(model, {{0, 1}}).matrix.entries, Pointwise(DoubleNear(1e-15), {0.5, 0.5, 0.5, 0.5}));
}

TEST(GibbsChain, ARareMoveIsNotAnImpossibleOne) {
  test::Case model({2, 2});
  model.add_factor({0, 1}, {1, 1, 1, 1});
  model.log_tables = {5000, -5000, -5000, 5000};
  const GibbsChain chain = chain_of(model);
  EXPECT_TRUE(chain.rounded_up);
  EXPECT_TRUE(is_regular(closed_classes(chain.matrix)));
}

TEST(GibbsChain, RefusesLargeAndImpossibleModels) {
  EXPECT_EQ(test::status_of([] { chain_of(test::grid_case(1, 3, 4, 2, 1)); }), MRF_TOO_LARGE);
  EXPECT_EQ(test::status_of([] { chain_of(test::grid_case(1, 40, 40, 2, 1)); }), MRF_TOO_LARGE);
  test::Case model({2});
  model.add_factor({0}, {0, 0});
  EXPECT_EQ(test::status_of([&] { chain_of(model); }), MRF_IMPOSSIBLE);
}

}  // namespace
}  // namespace mrf::cli
