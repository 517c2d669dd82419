// Fitting and scoring rows in memory, with the bundled plugins.
#include "mrf/fit.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/failure.h"
#include "tests/support/scratch_folder.h"

namespace mrf {
namespace {

using test::failure;
using testing::HasSubstr;

constexpr int32_t kMissing = MRF_UNOBSERVED;

Model example_model(const std::string& name) { return Model::read(MRF_SOURCE_DIR "/docs/examples/" + name + ".json"); }

Rows drawn_from(const Host& host, const Model& model, size_t count, uint64_t seed = 1) {
  const Result samples = host.open(model).sample(count, {}, seed);
  Rows rows;
  for (size_t row = 0; row < count; ++row) rows.add(samples.sample(row));
  return rows;
}

// Two variables that must be equal, and a third that must equal the second.
Model locked_model() {
  Model model;
  for (const char* name : {"A", "B", "C"}) model.add_variable(name, {"no", "yes"});
  model.add_factor({"A", "B"}, {1, 0, 0, 1});
  model.add_factor({"B", "C"}, {1, 0, 0, 1});
  return model;
}

TEST(Fit, RecoversSharedWeightsByEveryMethodThatCan) {
  const Host host;
  const Model truth = example_model("ring");
  const Rows rows = drawn_from(host, truth, 50'000);
  for (const auto& [method, backend] :
       {std::pair("lbfgs", "enumeration"), {"lbfgs", "junction_tree"}, {"pseudo", "auto"}, {"stochastic", "gibbs"}}) {
    const Fitted fitted = fit(host, truth, rows, {.training = {.backend = {backend}}, .method = method});
    EXPECT_STREQ(fitted.report.method, method);
    EXPECT_STREQ(fitted.report.backend, method == std::string("pseudo") ? "" : backend);
    EXPECT_TRUE(fitted.report.converged()) << method;
    EXPECT_NEAR(fitted.model.weight("coupling"), 0.4, 0.015) << method;
    EXPECT_NEAR(fitted.model.weight("field"), -0.2, 0.015) << method;
  }
}

TEST(Fit, LeavesZerosAndFrozenTables) {
  Model model = locked_model();
  model.freeze(model.add_factor({"A"}, {1, 9}));
  const Host host;
  const Fitted fitted = fit(host, model, {{0, 0, 0, 1, 1, 1}, {3, 1}}, {.training = {.l2 = 0}});
  EXPECT_EQ(fitted.report.weight_count, 4U);
  EXPECT_EQ(fitted.model.log_tables()[1], -INFINITY);
  EXPECT_EQ(fitted.model.log_tables()[9], std::log(9));
  EXPECT_NEAR(host.open(fitted.model).infer().marginal("C", "no"), 0.75, 1e-5);
}

TEST(Fit, L1DropsTheEdgesThatTheDataDoNotNeed) {
  const Host host;
  Model truth = example_model("ring");
  truth.set_weights(std::vector{0.3, 0.0});
  const Rows rows = drawn_from(host, truth, 20'000);
  const Fitted fitted = fit(host, truth, rows, {.structure = "pairs", .training = {.l1 = 800}});
  const Graph graph = fitted.model.graph();
  std::vector<std::vector<uint32_t>> edges;
  for (uint32_t factor = 4; factor < graph.factor_count; ++factor)
    edges.emplace_back(graph.scope(factor).begin(), graph.scope(factor).end());
  EXPECT_EQ(edges, (std::vector<std::vector<uint32_t>>{{0, 1}, {0, 3}, {1, 2}, {2, 3}}));
  EXPECT_NEAR(score(host, fitted.model, rows).mean, fitted.report.mean_log_likelihood, 1e-12);
}

TEST(Fit, AWarmStartMatchesByName) {
  Model earlier;
  earlier.add_variable("B", {"z", "y", "x"});
  earlier.add_variable("A", {"yes", "no"});
  earlier.add_factor({"B", "A"}, {6, 3, 5, 2, 4, 1});
  Model model;
  model.add_variable("A", {"no", "yes"});
  model.add_variable("B", {"x", "y", "z"});
  model.add_factor({"A", "B"}, {1, 1, 1, 1, 1, 1});
  const Rows rows = {{0, 0, 0, 1, 0, 2, 1, 0, 1, 1, 1, 2}, {1, 2, 3, 4, 5, 6}};
  const Fitted fitted = fit(Host(), model, rows, {.training = {.l2 = 0}, .warm_start = earlier});
  EXPECT_EQ(fitted.report.iterations, 1U);
  for (int entry = 0; entry < 6; ++entry) EXPECT_NEAR(fitted.model.log_tables()[entry], std::log(entry + 1), 1e-12);
  EXPECT_THAT(failure([&] { fit(Host(), model, rows, {.warm_start = example_model("rain")}); }),
              HasSubstr("in common"));
}

TEST(Fit, EveryMethodResumesExactlyOnAnotherNumberOfThreads) {
  const Host one({.threads = 1});
  const Host three({.threads = 3});
  const Model model = example_model("ring");
  Rows rows = drawn_from(one, example_model("ring"), 300);
  for (size_t cell = 0; cell < 100; cell += 17) rows.states[cell] = kMissing;
  for (const std::string method : {"lbfgs", "ipf", "pseudo", "stochastic"}) {
    const test::ScratchFolder folder;
    FitOptions options = {.structure = "pairs",
                          .training = {.backend = {method == "stochastic" ? "gibbs" : "auto"}, .max_iterations = 60},
                          .method = method};
    const Fitted whole = fit(one, model, rows, options);

    uint64_t iterations = 0;
    options.training.checkpoint = folder / "run";
    options.training.on_iteration = [&](const mrf_iteration& iteration) { iterations = iteration.number; };
    options.training.monitor.cancelled = [&] { return iterations == 3; };
    const Fitted stopped = fit(one, model, rows, options);
    EXPECT_EQ(stopped.report.ending, MRF_ENDED_INTERRUPTED);
    EXPECT_THAT(stopped.report.all_warnings(), testing::Contains(HasSubstr("not converged")));

    options.training.monitor = {};
    options.training.resume = true;
    EXPECT_EQ(fit(three, model, rows, options).model.to_bytes(), whole.model.to_bytes()) << method;

    options.training.l2 = 2;
    EXPECT_THAT(failure([&] { fit(one, model, rows, options); }), HasSubstr("other data"));
    folder.write("run", folder.read("run").substr(0, 100));
    EXPECT_THAT(failure([&] { fit(one, model, rows, options); }), HasSubstr("cut off"));
  }
}

TEST(Fit, ACheckpointNamesTheBackendWhoseChainsItHolds) {
  const Host host;
  const test::ScratchFolder folder;
  const Rows rows = drawn_from(host, example_model("ring"), 50);
  FitOptions options = {.training = {.backend = {"gibbs"}, .max_iterations = 3, .checkpoint = folder / "run"},
                        .method = "stochastic"};
  fit(host, example_model("ring"), rows, options);
  options.training.resume = true;
  options.training.backend = {"junction_tree"};
  EXPECT_THAT(failure([&] { fit(host, example_model("ring"), rows, options); }), HasSubstr("backend gibbs"));
}

TEST(Fit, TheSearchForATreeCanBeCancelled) {
  const FitOptions options = {.structure = "tree", .training = {.monitor = {.cancelled = [] { return true; }}}};
  EXPECT_THAT(failure([&] { fit(Host(), locked_model(), {{0, 0, 0}}, options); }), HasSubstr("cancelled before"));
}

TEST(Fit, GoesOnWhenACheckpointCannotBeWritten) {
  const test::ScratchFolder folder;
  const auto remove_folder = [&](const mrf_iteration& /*iteration*/) { std::filesystem::remove_all(folder.path()); };
  const Fitted fitted = fit(Host(), locked_model(), {{0, 0, 0}},
                            {.training = {.checkpoint = folder / "run", .on_iteration = remove_folder}});
  EXPECT_TRUE(fitted.report.converged());
  EXPECT_THAT(fitted.report.all_warnings(), testing::Contains(HasSubstr("checkpoint was not saved")));
}

TEST(Fit, BadRowsAreNamed) {
  const Host host;
  const auto refusal = [&](const Rows& rows) { return failure([&] { fit(host, locked_model(), rows); }); };
  EXPECT_THAT(refusal({{0, 0, 0, 0, 1, 1}}),
              HasSubstr("row 2: the row is impossible: the model has a zero for A=no, B=yes"));
  EXPECT_THAT(refusal({{0, 0, 0, 0, kMissing, 1}, {}, "t.csv", {2, 7}}),
              HasSubstr("t.csv, line 7: the row is impossible"));
  EXPECT_THAT(refusal({{0, 1, 1, 0, kMissing, 1}, {0, 1}}), HasSubstr("row 2: the row is impossible"));
  EXPECT_THAT(failure([&] {
                fit(host, locked_model(), {{0, kMissing, 1}}, {.method = "lbfgs"});
              }),
              HasSubstr("row 1: the row is impossible"));
  EXPECT_EQ(score(host, locked_model(), {{0, 1, 1, 0, 0, 0}, {0, 1}}).by_row()[0], -INFINITY);
  EXPECT_THAT(refusal({{0, 0, 2}}), HasSubstr("\"C\" has no state 2"));
  EXPECT_THAT(refusal({{0, 0, 0}, {NAN}}), HasSubstr("row 1: the weight"));
  EXPECT_THAT(refusal({{0, 0, 0}, {0}}), HasSubstr("every row has the weight 0"));
  EXPECT_THAT(refusal({}), HasSubstr("no rows"));
  EXPECT_THAT(refusal({{0, 0}}), HasSubstr("3 variables"));
}

TEST(Train, ChecksItsIndicesAndTakesNullOptions) {
  const Host host;
  const Model model = locked_model();
  const Graph graph = model.graph();
  const uint64_t term_starts[] = {0, 1};
  uint32_t entries[] = {3};
  const mrf_features features = {sizeof(mrf_features), 1, 1, term_starts, entries};
  const uint64_t attribute_starts[] = {0, 1, 1};
  const uint32_t attributes[] = {0};
  const int32_t rows[] = {0, 0, 0, 1, 1, 1, 1, 1, 1};
  const mrf_example example = {
      sizeof(mrf_example), &graph, model.log_tables().data(), attribute_starts, attributes, nullptr, 3, rows};
  const mrf_example* const examples[] = {&example};
  const mrf_training_data data = {sizeof(mrf_training_data), 0, &features, 1, examples};
  double weight = 0;
  ASSERT_EQ(mrf_train(host.get(), &data, nullptr, &weight, nullptr), MRF_OK) << mrf_last_error();
  EXPECT_NEAR(weight, std::log(2), 1e-5);
  entries[0] = 4;
  EXPECT_THAT(failure([&] { train(host, data); }), HasSubstr("example 0: table 0 has attribute 0"));
}

TEST(Score, TheFourStudents) {
  const Rows rows = {{0, 1, 0, 0, 0, 0, kMissing, kMissing, 0, 1, 0, 0}, {1, 2, 0}};
  const Scores scores = score(Host(), example_model("students"), rows);
  EXPECT_EQ(scores.quality, MRF_EXACT);
  EXPECT_NEAR(std::exp(scores.log_z), 24'202'420, 1e-5);
  EXPECT_NEAR(std::exp(scores.by_row()[0] + scores.log_z), 100, 1e-9);
  EXPECT_NEAR(std::exp(scores.by_row()[1]), 0.49585950, 1e-8);
  EXPECT_EQ(scores.by_row()[2], scores.by_row()[0]);
  EXPECT_NEAR(scores.mean, (scores.by_row()[0] + 2 * scores.by_row()[1]) / 3, 1e-12);
}

TEST(Score, PseudoLikelihoodMultipliesTheConditionals) {
  // P(Rain = yes | Wet = yes) is 2/3, and P(Wet = yes | Rain = yes) is 0.8.
  EXPECT_NEAR(score(Host(), example_model("rain"), {{1, 1}}, {.pseudo = true}).mean, std::log(2.0 / 3 * 0.8), 1e-12);
}

TEST(Score, AnEstimatedZIsMarked) {
  const Host host;
  const Rows rows = {{0, 0, 0, 0}};
  const Scores scores = score(host, example_model("ring"), rows, {.backend = {"gibbs"}});
  EXPECT_NE(scores.quality, MRF_EXACT);
  EXPECT_THAT(scores.all_warnings(), testing::Contains(HasSubstr("estimated")));
  EXPECT_NEAR(scores.log_z, score(host, example_model("ring"), rows).log_z, 5 * scores.log_z_error + 1e-9);
}

TEST(Score, ImpossibleRowsAreAnErrorUnlessAllowed) {
  const Rows rows = {{0, 0, 0, 0, kMissing, 1, 0, 1, 1}};
  EXPECT_THAT(failure([&] { score(Host(), locked_model(), rows); }), HasSubstr("impossible"));
  const Scores scores = score(Host(), locked_model(), rows, {.allows_impossible = true});
  EXPECT_NEAR(scores.by_row()[0], std::log(0.5), 1e-12);
  EXPECT_EQ(scores.by_row()[1], -INFINITY);
  EXPECT_EQ(scores.by_row()[2], -INFINITY);
}

}  // namespace
}  // namespace mrf
