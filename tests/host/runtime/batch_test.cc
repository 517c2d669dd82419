#include <cmath>

#include "core/random.h"
#include "tests/host/runtime/models.h"
#include "tests/support/failure.h"

namespace mrf::test {
namespace {

using testing::HasSubstr;

// Each cell is a gap with that chance.
Assignment random_rows(const Model& model, size_t count, double gaps) {
  const Graph graph = model.graph();
  core::Random random(count);
  Assignment rows;
  for (size_t cell = 0; cell < count * graph.variable_count; ++cell) {
    const auto state = static_cast<int32_t>(random.below(graph.cardinalities[cell % graph.variable_count]));
    rows.push_back(random.uniform() < gaps ? MRF_UNOBSERVED : state);
  }
  return rows;
}

std::vector<double> numbers_of(const BatchResult& result, size_t row) {
  std::vector<double> numbers =
      copied(std::span(result.answer().marginals + row * result.marginal_total(), result.marginal_total()));
  numbers.push_back(result.log_z(row));
  return numbers;
}

TEST(Batch, AnswersEachRowWithItsOwnLikelihood) {
  const Assignment rows = {-1, 1, -1, -1, 1, 0};
  const BatchResult got =
      Host().open(rain()).infer_many({.evidence = rows, .likelihoods = {{1, {1, 1, 0.2, 0.8, 3, 1}}}});
  EXPECT_NEAR(got.marginal(0, "Rain", "yes"), 2.0 / 3, 1e-15);
  EXPECT_NEAR(got.log_z(1), std::log(0.76 * 0.2 + 0.24 * 0.8), 1e-15);
  EXPECT_NEAR(got.log_z(2), std::log(0.2 * 0.2 * 3), 1e-15);
  EXPECT_EQ(got.marginal(2, "Wet", "no"), 1);
}

TEST(Batch, GivesOnlyTheMarginalsThatAreQueried) {
  const Model model = model_of(grid_case(1, 2, 3, 3, 1));
  const Session session = Host().open(model);
  const Assignment rows = random_rows(model, 50, 0.3);
  const BatchResult all = session.infer_many({.evidence = rows});
  const BatchResult some = session.infer_many({.evidence = rows, .queried = {4, 1}});
  EXPECT_EQ(some.marginal_total(), 6);
  for (size_t row = 0; row < 50; ++row) {
    for (const uint32_t variable : {1, 4})
      EXPECT_EQ(copied(some.marginal(row, variable)), copied(all.marginal(row, variable)));
  }
  EXPECT_THAT(failure([&] { some.marginal(0, 0); }), HasSubstr("no marginal of that variable"));
}

// Every seventh variable has a state so unlikely that the rows with a few of them leave the range of doubles.
TEST(Batch, ARowsAnswerIsTheSameBesideAnyOthersAndOnAnyThreads) {
  for (const char* backend : {"junction_tree", "chain"}) {
    Model model = model_of(grid_case(2, 1, 30, 2, 1));
    for (uint32_t variable = 0; variable < 30; ++variable) {
      model.add_factor(Scope(&variable, 1), std::array{0.0, variable % 7 < 2 ? -400.0 : 0.0}, MRF_LOG_VALUES);
    }
    const Assignment rows = random_rows(model, 3000, 0.5);
    const std::vector<double> weights(3000, 0.1);
    const BatchRequest request = {.outputs = MRF_MARGINALS | MRF_COUNTS, .evidence = rows, .weights = weights};
    const Session session = Host({.threads = 1}).open(model, backend);
    const BatchResult whole = session.infer_many(request);
    const BatchResult threaded = Host({.threads = 3}).open(model, backend).infer_many(request);
    EXPECT_EQ(copied(threaded.summed_counts()), copied(whole.summed_counts()));
    for (size_t row = 0; row < 3000; row += 29) {
      const BatchResult alone = session.infer_many({request.outputs, 1, std::span(rows).subspan(row * 30, 30)});
      EXPECT_EQ(numbers_of(alone, 0), numbers_of(whole, row));
      EXPECT_EQ(numbers_of(threaded, row), numbers_of(whole, row));
      const Assignment evidence(&rows[row * 30], &rows[row * 30] + 30);
      EXPECT_NEAR(whole.log_z(row), session.run({MRF_LOG_Z, evidence}).log_z(), 1e-9);
    }
  }
}

// With nothing observed, this grid is far too wide for the limit.
TEST(Batch, AWideModelIsCutDownToEachRowsGaps) {
  const Model model = model_of(grid_case(3, 30, 30, 2, 1));
  const Session session = Host().open(model, {.memory_limit = 64 << 20});
  Assignment rows = random_rows(model, 6, 0.2);
  for (size_t cell = 0; cell < size_t{900} * 20; ++cell) rows.push_back(rows[cell % 900] < 0 ? -1 : cell % 7 % 2);
  const BatchResult got = session.infer_many({.outputs = MRF_MARGINALS | MRF_COUNTS, .evidence = rows});
  EXPECT_EQ(got.quality(), MRF_EXACT);
  for (size_t row = 0; row < got.row_count(); ++row) {
    const Result right = session.run({MRF_COUNTS, Assignment(&rows[row * 900], &rows[row * 900] + 900)});
    EXPECT_NEAR(got.log_z(row), right.log_z(), 1e-9);
    EXPECT_THAT(copied(got.counts(row)), testing::Pointwise(testing::DoubleNear(1e-12), copied(right.counts())));
  }
}

TEST(Batch, CompleteRowsNeedNoBackend) {
  const Assignment rows = {1, 1, 0, 1};
  const BatchResult got = Host().open(rain(), "gibbs").infer_many({.outputs = MRF_LOG_Z, .evidence = rows});
  EXPECT_EQ(got.quality(), MRF_EXACT);
  EXPECT_EQ(got.backend(), "");
  EXPECT_NEAR(got.log_z(1), std::log(0.08), 1e-15);
}

TEST(Batch, ASamplerSaysThatItIsNotExactAndGivesARowWhatAQueryGets) {
  const Session session = Host().open(rain(), "gibbs");
  const Assignment rows = {-1, -1, -1, 1};
  const BatchResult got = session.infer_many({.evidence = rows, .seed = 5});
  EXPECT_NE(got.quality(), MRF_EXACT);
  EXPECT_NEAR(got.marginal(1, "Rain", "yes"), 2.0 / 3, 0.02);
  EXPECT_EQ(got.marginal(1, 0)[1],
            session.infer_many({.evidence = std::span(rows).last(2), .seed = 5}).marginal(0, 0)[1]);
}

TEST(Batch, MarginalMap) {
  const Assignment rows = {-1, 1, -1, -1, 0, 1};
  const BatchResult got = Host().open(rain()).infer_many({.outputs = MRF_BEST, .evidence = rows, .maximised = {0}});
  EXPECT_EQ(copied(got.best(0)), Assignment({1, -1}));
  EXPECT_EQ(copied(got.best(1)), Assignment({0, -1}));
  EXPECT_EQ(copied(got.best(2)), Assignment({0, -1}));
  EXPECT_NEAR(got.best_log_measure(1), std::log(0.8), 1e-15);
}

TEST(Batch, NamesTheRowAtFault) {
  Model model = rain();
  model.add_factor({"Rain", "Wet"}, {1, 1, 0, 1});
  const Session session = Host().open(model);
  const auto fault = [&](const Assignment& rows, BatchRequest request = {}) {
    request.evidence = rows;
    return failure([&] { session.infer_many(request); });
  };
  EXPECT_THAT(fault({0, 0, 1, 0, 1, 0}), HasSubstr("row 2 (index 1) is impossible"));
  EXPECT_THAT(fault({0, 0, 0, 2}), HasSubstr("row 2 (index 1): the evidence gives \"Wet\" the state 2"));
  EXPECT_THAT(fault({0, 0, -2, 0}), HasSubstr("the state -2"));
  EXPECT_THAT(fault({0, 0, 0}), HasSubstr("evidence has 3 values"));
  EXPECT_THAT(fault({0, 0, 0, 0}, {.likelihoods = {{1, {1, 1, 1, -1}}}}),
              HasSubstr("row 2 (index 1): the likelihood of \"Wet\""));
  EXPECT_THAT(fault({0, 0}, {.likelihoods = {{1, {1, 1, 1}}}}), HasSubstr("has 3 values"));
  EXPECT_THAT(fault({0, 0}, {.likelihoods = {{1, {1, 1}}, {1, {1, 1}}}}), HasSubstr("the likelihoods"));
  EXPECT_THAT(fault({0, 0}, {.outputs = MRF_SAMPLES}), HasSubstr("in a batch"));
  EXPECT_THAT(fault({0, 0}, {.outputs = MRF_COUNTS, .weights = std::array{HUGE_VAL}}), HasSubstr("weight"));
  EXPECT_EQ(session.infer_many({}).row_count(), 0);
}

TEST(Batch, KeepsToTheBudgetAndStopsWhenCancelled) {
  const Session session = Host().open(rain(), {.memory_limit = 1 << 20});
  EXPECT_THAT(failure([&] { session.infer_many({.row_count = 100'000}); }), HasSubstr("ask for less at a time"));
  EXPECT_THAT(
      failure([&] { session.infer_many({.row_count = 10'000, .monitor = {.cancelled = [] { return true; }}}); }),
      HasSubstr("cancelled"));
  double done = 0;
  const Monitor monitor = {[&](std::string_view, double fraction) { done = std::max(done, fraction); }};
  EXPECT_NEAR(session.infer_many({.row_count = 10'000, .monitor = monitor}).marginal(9'999, "Wet", "yes"), 0.24, 1e-15);
  EXPECT_EQ(done, 1);
}

TEST(SoftEvidence, MultipliesTheMeasureOfOneQuery) {
  Session session = Host().open(rain());
  const Request request = {.outputs = MRF_MARGINALS | MRF_COUNTS, .likelihoods = {{1, {0.2, 0.8}}}};
  for (const char* backend : {"junction_tree", "enumeration", "chain"}) {
    session.use(backend);
    const Result got = session.run(request);
    EXPECT_NEAR(got.log_z(), std::log(0.344), 1e-14);
    EXPECT_NEAR(got.marginal("Rain", "yes"), 0.136 / 0.344, 1e-14);
    EXPECT_NEAR(got.counts().back(), 0.128 / 0.344, 1e-14);
  }
  EXPECT_NEAR(session.log_z(), 0, 1e-14);
  EXPECT_THAT(failure([&] { session.run({.likelihoods = {{1, {0, 0}}}}); }), HasSubstr("impossible"));
  EXPECT_THAT(failure([&] { session.run({.start = {0, 0}, .likelihoods = {{1, {0, 1}}}}); }), HasSubstr("the start"));
}

}  // namespace
}  // namespace mrf::test
