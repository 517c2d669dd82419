#include "core/elimination/contraction.h"

#include <gtest/gtest.h>

#include <numeric>

#include "core/elimination/arena.h"
#include "core/random.h"
#include "tests/support/recording_context.h"

namespace mrf::core {
namespace {

struct Shape {
  std::vector<Axis> axes;
  Offsets sizes = {1, 1, 1};
};

// Each operand has any of the axes, in any order.
Shape random_shape(Random& random, size_t terms) {
  Shape shape;
  std::vector<uint32_t> holders;
  const std::array<uint32_t, 3> favoured = {1 + random.below(7), 1 + random.below(7), 1 + random.below(7)};
  while (volume(shape.axes) < terms) {
    shape.axes.push_back({std::array<size_t, 8>{2, 2, 2, 2, 3, 4, 6, 11}[random.below(8)], {}});
    holders.push_back(random.below(4) > 0 ? favoured[random.below(3)] : 1 + random.below(7));
  }
  std::vector<size_t> order(holders.size());
  std::iota(order.begin(), order.end(), 0);
  for (size_t operand = 0; operand < 3; ++operand) {
    if (random.below(2) == 0) std::shuffle(order.begin(), order.end(), random);
    for (const size_t i : order) {
      if ((holders[i] >> operand & 1) == 0) continue;
      shape.axes[i].strides[operand] = shape.sizes[operand];
      shape.sizes[operand] *= shape.axes[i].extent;
    }
  }
  return shape;
}

template <Algebra kAlgebra>
std::vector<double> contract_on(uint32_t threads, const Shape& shape,
                                const std::array<std::vector<double>, 2>& tables) {
  const test::RecordingContext context(threads);
  const Contraction contraction(shape.axes);
  std::vector<double> scratch(contraction.scratch_size().total(threads), NAN);
  Workspace workspace = {context.view(), scratch.data(), contraction.scratch_size()};
  std::vector<double> result(shape.sizes[kResult], NAN);
  const double greatest = contraction.run<kAlgebra>(tables[0].data(), tables[1].data(), result.data(), workspace);
  EXPECT_EQ(greatest, peak(result));
  return result;
}

template <Algebra kAlgebra>
void expect_the_definition(const Shape& shape, Random& random) {
  std::array<std::vector<double>, 2> tables;
  for (const size_t operand : {kLeft, kRight}) {
    for (size_t i = 0; i < shape.sizes[operand]; ++i) tables[operand].push_back(std::max(0.0, random.uniform() - 0.2));
  }
  std::vector<double> expected(shape.sizes[kResult]);
  for (size_t i = 0, terms = volume(shape.axes); i < terms; ++i) {
    const Offsets at = offsets_at(shape.axes, i);
    const double term = tables[kLeft][at[kLeft]] * tables[kRight][at[kRight]];
    double& total = expected[at[kResult]];
    total = kAlgebra == algebra_for(in_logs(kAlgebra), true) ? std::max(total, term) : total + term;
  }
  for (auto& table : tables) {
    for (double& value : table) value = in_logs(kAlgebra) ? std::log(value) : value;
  }
  const std::vector<double> result = contract_on<kAlgebra>(1, shape, tables);
  for (size_t i = 0; i < result.size(); ++i) {
    ASSERT_NEAR(in_logs(kAlgebra) ? std::exp(result[i]) : result[i], expected[i], 1e-11 * expected[i]);
  }
  EXPECT_EQ(contract_on<kAlgebra>(3, shape, tables), result);
}

TEST(Contraction, AgreesWithTheDefinitionOnAnyShapeAndThreadCount) {
  for (uint64_t seed = 0; seed < 240; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Shape shape = random_shape(random, size_t{1} << random.below(seed < 40 ? 18 : 14));
    with_algebra(static_cast<Algebra>(seed % 4),
                 [&]<Algebra kAlgebra>() { expect_the_definition<kAlgebra>(shape, random); });
  }
}

TEST(Contraction, TakesPrimeAxesThatDoNotFitATile) {
  Random random;
  expect_the_definition<Algebra::kSumProduct>({{{10007, {1, 1, 0}}, {3, {10007, 0, 1}}}, {30021, 10007, 3}}, random);
  expect_the_definition<Algebra::kSumProduct>({{{251, {1, 1, 0}}, {257, {251, 0, 1}}}, {64507, 251, 257}}, random);
}

TEST(Contraction, ReportsAnUnderflowOnAnyThread) {
  constexpr size_t kSize = 1 << 18;
  const test::RecordingContext context(2);
  const Contraction contraction(std::vector<Axis>{{kSize, {1, 1, 1}}});
  const Arena scratch(contraction.scratch_size().total(2), context.view());
  std::vector<double> result(kSize);
  for (const size_t tiny : {kSize, size_t{0}, kSize / 2, kSize - 1}) {
    std::vector<double> table(kSize + 1, 0.3);
    table[tiny] = 1e-200;
    Workspace workspace = {context.view(), scratch.data(), contraction.scratch_size()};
    UnderflowWatch::begin();
    contraction.run<Algebra::kSumProduct>(table.data(), table.data(), result.data(), workspace);
    EXPECT_EQ(workspace.underflow.check(), tiny < kSize);
  }
}

TEST(Arena, IsMadeEvenAfterAStop) {
  test::RecordingContext context(2);
  context.cancelled = true;
  EXPECT_NE(Arena(1 << 20, context.view()).data(), nullptr);
}

TEST(ArenaLayout, NeverOverlapsLiveTablesAndReusesDeadOnes) {
  Random random;
  ArenaLayout layout;
  std::vector<std::pair<size_t, size_t>> live;
  for (int turn = 0; turn < 5000; ++turn) {
    const size_t size = 1 + random.below(turn % 2 == 0 ? 8 : 1000);
    const size_t offset = layout.take(size);
    for (const auto& [start, length] : live) ASSERT_TRUE(offset >= start + length || offset + size <= start);
    ASSERT_LE(offset + size, layout.size());
    live.emplace_back(offset, size);
    if (live.size() < 20) continue;
    std::swap(live[random.below(20)], live.back());
    layout.give_back(live.back().first, live.back().second);
    live.pop_back();
  }
  EXPECT_LT(layout.size(), 30'000);
}

}  // namespace
}  // namespace mrf::core
