#include <gmock/gmock.h>

#include <cmath>

#include "core/log_space.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

Question best_of_constant_tables() { return {.outputs = MRF_BEST, .table_promise = MRF_TABLES_CONSTANT}; }

// Any pairs, with zeros, weights and evidence. Each edge attracts once the variables with a `turn` have their states
// the other way round.
Case hidden_submodular(uint64_t seed) {
  core::Random random(seed);
  const uint32_t count = 2 + random.below(9);
  Case model(std::vector<uint32_t>(count, 2));
  std::vector<uint32_t> turn(count);
  const auto value = [&] { return seed % 3 == 0 ? random.below(3) : 4 * random.uniform() - 2; };
  for (uint32_t variable = 0; variable < count; ++variable) {
    turn[variable] = seed % 2 * random.below(2);
    model.add_factor({variable}, {std::exp(value()), random.below(15) == 0 ? 0 : std::exp(value())});
    if (random.below(8) == 0) model.evidence[variable] = static_cast<int32_t>(random.below(2));
  }
  for (uint32_t left = random.below(3 * count); left > 0; --left) {
    const uint32_t first = random.below(count);
    const uint32_t second = (first + 1 + random.below(count - 1)) % count;
    std::array<double, 4> logs = {value(), value(), value(), value()};
    logs[3] = std::max(logs[3], logs[1] + logs[2] - logs[0]);
    if (random.below(5) == 0) logs[1 + random.below(2)] = core::kLogZero;
    if (random.below(25) == 0) logs[2] = logs[3] = core::kLogZero;
    const double weight = std::array{1.0, 1.0, 0.5, -2.0}[random.below(4)];
    model.structure.set_weight(model.structure.add_factor(std::array{first, second}), weight);
    for (uint32_t entry = 0; entry < 4; ++entry) {
      model.log_tables.push_back(weighted_log(1 / weight, logs[entry ^ (2 * turn[first] + turn[second])]));
    }
  }
  return model;
}

TEST(GraphCut, OneCutIsExactOnSubmodularTablesInAnyOrderOfStates) {
  int impossible = 0;
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    const Case model = hidden_submodular(seed);
    Driver driver("graph_cut", model, best_of_constant_tables());
    ASSERT_EQ(driver.estimate.kind, MRF_KIND_EXACT);
    if (brute_force(model).answer.log_z == core::kLogZero) {
      ASSERT_EQ(status_of([&] { driver.run(); }), MRF_IMPOSSIBLE);
      ++impossible;
      continue;
    }
    const Reply reply = driver.run();
    ASSERT_EQ(reply.answer.quality, MRF_EXACT);
    expect_right(model, best_of_constant_tables(), reply);
  }
  EXPECT_GT(impossible, 10);
}

template <class Cost>
Case picture(uint64_t seed, uint32_t labels, const Cost& cost) {
  Case model = grid_case(seed, 3, 3, labels, 1.5);
  const Graph graph = model.graph();
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const std::span table = graph.table_of(factor, model.log_tables.data());
    for (uint32_t entry = 0; graph.scope(factor).size() == 2 && entry < table.size(); ++entry) {
      table[entry] = -cost(std::abs(static_cast<int>(entry / labels) - static_cast<int>(entry % labels)));
    }
  }
  model.evidence[4] = seed % 2 == 0 ? 2 : MRF_UNOBSERVED;
  return model;
}

double best_expansion(const Case& model, const std::vector<int32_t>& start) {
  double best = core::kLogZero;
  for (uint32_t label = 0; label < model.graph().cardinalities[0]; ++label) {
    for (uint32_t moved = 0; moved < 1U << start.size(); ++moved) {
      std::vector<int32_t> states = start;
      for (size_t v = 0; v < states.size(); ++v) {
        if ((moved >> v & 1) != 0 && model.evidence[v] < 0) states[v] = static_cast<int32_t>(label);
      }
      best = std::max(best, model.graph().log_measure(model.log_tables.data(), states.data()));
    }
  }
  return best;
}

TEST(GraphCut, NoExpansionImprovesItsAnswerOnAMetric) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const Case model = picture(seed, 5, [&](int distance) { return 0.8 * std::min<int>(distance, 1 + seed % 3); });
    Driver driver("graph_cut", model, best_of_constant_tables());
    EXPECT_EQ(driver.estimate.kind, MRF_KIND_APPROXIMATE);
    const Reply reply = driver.run();
    EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
    EXPECT_NEAR(best_expansion(model, reply.best), reply.best_log_measures[0], 1e-8);
  }
}

TEST(GraphCut, TruncatedMovesNeverLoseWhatTheStartHad) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const Case model = picture(seed, 4, [](int distance) { return 0.3 * distance * distance; });
    const Reply right = ask("junction_tree", model, {.outputs = MRF_BEST});
    const Reply reply = ask("graph_cut", model, {.outputs = MRF_BEST, .start = right.best});
    EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
    EXPECT_NEAR(reply.best_log_measures[0], right.best_log_measures[0], 1e-9);
  }
}

TEST(GraphCut, MovesLeaveAStartThatTheZerosForbid) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Case model = picture(seed, 6, [](int distance) { return distance > 1 ? HUGE_VAL : 0.1 * distance; });
    const Reply reply = ask("graph_cut", model, best_of_constant_tables());
    EXPECT_EQ(reply.answer.quality, MRF_UNCONVERGED);
    EXPECT_GT(model.graph().log_measure(model.log_tables.data(), reply.best.data()), core::kLogZero);
  }
}

TEST(GraphCut, AFrustratedCycleIsNeverCalledExact) {
  Driver driver("graph_cut", students(), best_of_constant_tables());
  EXPECT_EQ(driver.estimate.kind, MRF_KIND_APPROXIMATE);
  EXPECT_EQ(driver.run().answer.quality, MRF_UNCONVERGED);
  EXPECT_THAT(driver.context.warnings, testing::Contains(testing::HasSubstr("do not favour equal labels")));
}

}  // namespace
}  // namespace mrf::test
