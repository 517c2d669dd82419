// Simulated annealing, against the exact best assignment.
#include <gmock/gmock.h>

#include <cmath>

#include "plugins/gibbs/cooling.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

// Couplings of either sign between a share of all pairs, which favour or forbid equal states.
Case glass(uint64_t seed, uint32_t variables, uint32_t states, double density, double scale) {
  core::Random random(seed);
  Case model(std::vector<uint32_t>(variables, states));
  for (uint32_t first = 0; first < variables; ++first) {
    for (uint32_t second = 0; second < first; ++second) {
      if (random.uniform() > density) continue;
      const double coupling = scale * (2 * random.uniform() - 1);
      model.structure.add_factor(std::array{first, second});
      for (uint32_t entry = 0; entry < states * states; ++entry) {
        model.log_tables.push_back(entry / states == entry % states ? coupling : 0);
      }
    }
  }
  return model;
}

TEST(Search, FindsTheGroundStateAtAnyScale) {
  for (const auto& [variables, states, density] : {std::tuple{16, 2, 0.8}, {16, 2, 0.2}, {9, 3, 0.8}, {4, 11, 1.0}}) {
    for (const double scale : {1e-6, 1.0, 1e6}) {
      Case model = glass(variables, variables, states, density, scale);
      model.evidence[1] = 1;
      const Question question = {.outputs = MRF_BEST};
      const Reply reply = ask("gibbs", model, question);
      EXPECT_EQ(reply.answer.quality, MRF_CONVERGED);
      EXPECT_NEAR(reply.best_log_measures[0], brute_force(model, question).best_log_measures[0], 1e-9 * scale);
    }
  }
}

TEST(Search, ImprovesWithItsBudgetAndGivesOneAnswerOnAnyThreads) {
  const Case model = glass(1, 400, 2, 0.03, 1);
  const auto search = [&](double seconds, uint32_t threads) {
    return ask("gibbs", model, {.outputs = MRF_BEST, .threads = threads, .time_limit = seconds});
  };
  const Reply longer = search(0.06, 1);
  EXPECT_GT(longer.best_log_measures[0], search(1e-4, 1).best_log_measures[0]);
  EXPECT_EQ(longer.best, search(0.06, 3).best);
}

// Free spins in a field h have the mean log measure h tanh(beta h).
TEST(Cooling, FollowsTheModelsOwnScale) {
  for (const double field : {1e-3, 1.0, 50.0}) {
    const gibbs::Cooling cooling(1e-5, 1e-5, [&](double beta) { return field * std::tanh(beta * field); });
    EXPECT_NEAR(std::tanh(field * cooling.beta_at(0.05)), 0.65, 0.03);
    EXPECT_NEAR(std::tanh(field * cooling.beta_at(0.92)), 0.99, 0.01);
    EXPECT_GT(field * cooling.beta_at(1), 8);
  }
}

}  // namespace
}  // namespace mrf::test
