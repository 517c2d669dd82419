// Each kernel's moves, counted, against the exact matrix of its sweep.
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numeric>

#include "host/cli/chain/markov_chain.h"
#include "plugins/gibbs/block_chains.h"
#include "plugins/gibbs/lane_chains.h"
#include "plugins/gibbs/lane_kernels.h"
#include "tests/plugins/gibbs/models.h"
#include "tests/plugins/gibbs/reference.h"
#include "tests/plugins/gibbs/rig.h"
#include "tests/support/driver.h"
#include "tests/support/oracle.h"

namespace mrf::gibbs {
namespace {

using Assignment = std::vector<int32_t>;
using Order = std::vector<std::vector<uint32_t>>;

class MoveCounter {
 public:
  MoveCounter(const test::Case& model, const Order& order)
      : exact_(cli::gibbs_chain(model.graph(), model.log_tables.data(), model.evidence.data(), order)),
        moves_(exact_.matrix.entries.size()) {
    for (const Assignment& assignment : exact_.assignments) numbers_.emplace(assignment, numbers_.size());
  }

  const Assignment& start(size_t turn) const { return exact_.assignments[turn % numbers_.size()]; }
  void count(const Assignment& from, const Assignment& to) {
    ++moves_[numbers_.at(from) * numbers_.size() + numbers_.at(to)];
  }

  void expect_right() const {
    const size_t states = numbers_.size();
    for (size_t from = 0; from < states; ++from) {
      const double total = std::accumulate(&moves_[from * states], &moves_[from * states] + states, 0.0);
      for (size_t to = 0; to < states; ++to) {
        const double expected = total * exact_.matrix(from, to);
        ASSERT_NEAR(moves_[from * states + to], expected, expected < 1e-9 ? 1e-9 : 5 * std::sqrt(expected) + 5);
      }
    }
  }

 private:
  cli::GibbsChain exact_;
  std::map<Assignment, size_t> numbers_;
  std::vector<double> moves_;
};

void expect_moves_follow(const Order& order, Rig& rig, Chains& chains) {
  MoveCounter counter(rig.model, order);
  core::Random random(1);
  chains.seed(random);
  chains.set_target(rig.context.view(), rig.target);
  Assignment after(rig.graph.variable_count);
  for (size_t turn = 0; turn < 20'000; turn += chains.count()) {
    for (uint32_t chain = 0; chain < chains.count(); ++chain) chains.put(chain, counter.start(turn + chain).data());
    chains.advance(rig.context.view(), 1, 1, 0);
    for (uint32_t chain = 0; chain < chains.count(); ++chain) {
      chains.get(chain, after.data());
      counter.count(counter.start(turn + chain), after);
    }
  }
  counter.expect_right();
}

std::vector<test::Case> kernel_cases() {
  std::vector<test::Case> cases = {test::students(), test::parity(), test::grid_case(1, 2, 2, 2, 1),
                                   test::grid_case(2, 1, 2, 9, 1), test::two_modes(0.7, 6)};
  for (uint64_t seed = 0; seed < 12; ++seed) cases.push_back(test::random_case(seed, {.zeros = 0.1 * (seed % 3)}, 4));
  // Two variables share a vector, and either or both may be observed.
  for (const Assignment& evidence : {Assignment{1, -1, 0, -1}, Assignment{1, -1, -1, 0}}) {
    cases.emplace_back(test::grid_case(1, 2, 2, 2, 1)).evidence = evidence;
  }
  for (const uint32_t states : {7, 8}) cases.push_back(test::grid_case(2, 1, 2, states, 1));
  // Many states lie along a vector, and their rows may come from several neighbours.
  for (const uint32_t states : {9, 21, 30, 41}) {
    test::Case& model = cases.emplace_back(std::vector<uint32_t>{2, states, 2});
    std::vector<double> values(4 * states);
    for (size_t entry = 0; entry < values.size(); ++entry) values[entry] = static_cast<double>(entry * 7 % 11);
    model.add_factor({0, 1, 2}, values);
    model.add_factor({1, 2}, std::vector(values.rbegin(), values.rbegin() + std::ssize(values) / 2));
  }
  // Tables that all but forbid what the others want, so that every product underflows.
  for (const uint32_t states : {2, 3}) {
    test::Case& model = cases.emplace_back(test::grid_case(3, 1, 2, states, 1));
    for (size_t i = 0; i < states; ++i) {
      model.log_tables[i] += 5000.0 * i;
      for (size_t j = 0; j < states; ++j) model.log_tables[states + i * states + j] += (i == j ? 4 : 0) - 5000.0 * i;
    }
  }
  return cases;
}

TEST(Kernels, TheReferenceFollowsTheMatrix) {
  const test::Case model = test::grid_case(1, 1, 3, 3, 1);
  MoveCounter counter(model, {});
  core::Random random(1);
  for (size_t turn = 0; turn < 20'000; ++turn) {
    Assignment assignment = counter.start(turn);
    test::reference_sweep(model, {0, 1, 2}, assignment, random);
    counter.count(counter.start(turn), assignment);
  }
  counter.expect_right();
}

TEST(Kernels, LanesFollowTheMatrix) {
  for (const test::Case& model : kernel_cases()) {
    for (const double chain_count : {1, 37}) {
      Rig rig(model, {{"chains", chain_count}, {"plain", 1}});
      Order order;
      for (const uint32_t variable : rig.program.lane_plan.variable_of) order.push_back({variable});
      expect_moves_follow(order, rig, *make_lane_chains(rig.program, 1));
    }
  }
}

// Sums of logs take the place of products, and binary variables with many neighbours add up their log odds.
TEST(Kernels, LanesFollowTheMatrixWithFactorWeights) {
  std::vector<test::Case> cases = kernel_cases();
  test::Case& star = cases.emplace_back(std::vector<uint32_t>(6, 2));
  for (uint32_t leaf = 1; leaf < 6; ++leaf)
    star.add_factor({leaf % 2 * leaf, (1 - leaf % 2) * leaf}, {1, 2.0 * leaf, 3, 1});
  core::Random random(1);
  for (test::Case& model : cases) {
    for (uint32_t factor = 0; factor < model.graph().factor_count; ++factor) {
      model.structure.set_weight(factor, std::array{-1.5, 0.0, 0.7, 2.0}[random.below(4)]);
    }
    for (const double chain_count : {1, 37}) {
      Rig rig(model, {{"chains", chain_count}, {"plain", 1}});
      Order order;
      for (const uint32_t variable : rig.program.lane_plan.variable_of) order.push_back({variable});
      expect_moves_follow(order, rig, *make_lane_chains(rig.program, 1));
    }
  }
}

TEST(Kernels, BlocksFollowTheMatrix) {
  size_t with_blocks = 0;
  for (const test::Case& model : kernel_cases()) {
    Rig rig(model, {{"chains", 3}});
    const Schedule& schedule = rig.program.schedules()[0];
    ASSERT_EQ(rig.program.schedules().size(), 1);
    Order order(schedule.block_count());
    for (size_t block = 0; block < order.size(); ++block) {
      for (const Schedule::Clique& clique : schedule.block(block)) order[block].push_back(clique.variable);
    }
    with_blocks += rig.program.has_blocks() ? 1 : 0;
    BlockChains chains(rig.program, 1);
    expect_moves_follow(order, rig, chains);
  }
  EXPECT_GE(with_blocks, 6);
}

// Tables are counted several sweeps at a time, and visits in narrow counters; both must match the chains sweep by
// sweep.
TEST(Kernels, LanesRecordJustWhatTheyDraw) {
  for (const test::Case& model : {test::grid_case(1, 3, 3, 2, 1), test::grid_case(1, 2, 2, 17, 1), test::parity()}) {
    for (const double chain_count : {1, 21}) {
      constexpr uint64_t kSweeps = 263;
      constexpr mrf_outputs kKept = MRF_MARGINALS | MRF_COUNTS;
      Rig rig(model, {{"chains", chain_count}, {"plain", 1}}, kKept);
      const Graph& graph = rig.graph;
      const auto new_chains = [&] {
        std::unique_ptr<Chains> chains = make_lane_chains(rig.program, 1);
        core::Random random(1);
        chains->seed(random);
        chains->set_target(rig.context.view(), rig.target);
        return chains;
      };
      ChainStatistics fast(graph.state_total(), rig.program.sizes);
      ChainStatistics slow = fast;
      std::unique_ptr<Chains> chains = new_chains();
      chains->advance(rig.context.view(), kSweeps, 1, kKept);
      chains->end_segment(rig.context.view(), kSweeps, kKept, fast);

      chains = new_chains();
      Assignment drawn(graph.variable_count);
      for (size_t draw = 0; draw < kSweeps * chains->count(); ++draw) {
        if (draw % chains->count() == 0) chains->advance(rig.context.view(), 1, 1, 0);
        chains->get(draw % chains->count(), drawn.data());
        for (uint32_t v = 0; v < graph.variable_count; ++v) ++graph.states_of(v, slow.visits.data())[drawn[v]];
        for (uint32_t f = 0; f < graph.factor_count; ++f) {
          ++graph.table_of(f, slow.tables.counts.data())[graph.entry(graph.scope(f), drawn.data())];
        }
      }
      EXPECT_EQ(fast.visits, slow.visits);
      EXPECT_EQ(fast.tables.counts, slow.tables.counts);
    }
  }
}

// On a model too large for its matrix.
TEST(Kernels, LanesAgreeWithTheReference) {
  const test::Case model = test::grid_case(4, 5, 5, 3, 0.5);
  std::vector<uint32_t> order(25);
  std::iota(order.begin(), order.end(), 0);
  Assignment assignment(25);
  std::vector<double> frequencies(75);
  core::Random random(1);
  for (int sweep = 0; sweep < 3000; ++sweep) {
    test::reference_sweep(model, order, assignment, random);
    for (size_t v = 0; v < 25; ++v) frequencies[3 * v + assignment[v]] += 1.0 / 3000;
  }
  EXPECT_THAT(test::ask("gibbs", model, {.outputs = MRF_MARGINALS}).marginals,
              testing::Pointwise(testing::DoubleNear(0.05), frequencies));
}

// A stream whose first number ends in sixteen chosen bits stands for a draw that ties with all 32 of its threshold.
TEST(Kernels, ATieOfAllBitsGoesToTheExactConditional) {
  for (const auto& [odds, fine] : {std::pair{0.0, 0xffff}, {0x1p-34, 0xffff}, {0x1p34, 0}}) {
    test::Case model({2, 2});
    for (const uint32_t variable : {0, 1}) model.add_factor({variable}, {1, odds});
    Rig rig(model, {{"chains", 1}});
    const LanePlan& plan = rig.program.lane_plan;
    LaneTables tables(plan);
    tables.fill(rig.context.view(), rig.graph, rig.program.incidence, plan, rig.target);
    Pack pack{.states = {0, 0, 0}, .tables = TableSums(rig.program.sizes)};
    const LaneSweep sweep{rig.graph, rig.program.incidence, plan, tables, rig.target, pack, false};
    core::Random random(1);
    double ones = 0;
    for (int tie = 0; tie < 200; ++tie) {
      while (static_cast<uint16_t>(core::Random(random)()) != fine) random();
      ones += sweep.break_tie(plan.chunks[0], 0, 0, random);
    }
    EXPECT_NEAR(ones / 200, odds == 0 ? 0 : odds < 1 ? 0.25 : 0.75, odds == 0 ? 0 : 0.12);
  }
}

// The chance is a fraction of the step between two thresholds, and each end has the same right to it.
TEST(Kernels, ARareStateKeepsItsChance) {
  for (const std::vector<double>& table :
       std::vector<std::vector<double>>{{1, 5e-6}, {5e-6, 1}, {1, 5e-6, 1}, {1, 0}, {0, 1}, {1, 0, 1}}) {
    for (const double chains : {1, 32}) {
      test::Case model(std::vector<uint32_t>(8, table.size()));
      for (uint32_t variable = 0; variable < 8; ++variable) model.add_factor({variable}, table);
      const test::Reply reply = test::ask(
          "gibbs", model,
          {.outputs = MRF_MARGINALS, .options = {{"chains", chains}, {"sweeps", 1.28e6 / chains}, {"plain", 1}}});
      const size_t rare = std::min_element(table.begin(), table.end()) - table.begin();
      double visits = 0;
      for (size_t variable = 0; variable < 8; ++variable)
        visits += std::round(1.28e6 * reply.marginals[variable * table.size() + rare]);
      const double expected = 8 * 1.28e6 * table[rare] / std::accumulate(table.begin(), table.end(), 0.0);
      EXPECT_NEAR(visits, expected, 4 * std::sqrt(expected));
    }
  }
}

}  // namespace
}  // namespace mrf::gibbs
