#include "tests/host/swapping/stranger.h"

namespace mrf::test {
namespace {

using Swap = Stranger;
using Reload = Stranger;

TEST_F(Swap, AThousandUnderLoad) {
  Session session = host.open(model, "faulty");
  const Load load(session);
  for (int swap = 0; swap < 1000; ++swap) {
    const std::string name = swap % 2 == 0 ? "enumeration" : "faulty";
    session.use({.name = name, .isolate = swap % 125 == 0});
    ASSERT_EQ(expect_right_answer(session).backend(), name);
    load.await_an_answer();
  }
}

TEST_F(Swap, ARunningQueryStaysOnTheOldBackend) {
  for (const bool isolate : {false, true}) {
    Session session = host.open(model, {"faulty", {{"fault", "wait"}, {"seed", 1}}, 0, 0, 0, isolate});
    StuckQuery running(session);
    session.use("enumeration");
    EXPECT_EQ(expect_right_answer(session).backend(), "enumeration");
    EXPECT_THAT(running.cancel(), HasSubstr("cancelled"));
  }
}

TEST_F(Swap, OneThatFailsLeavesTheOldBackend) {
  Session session = host.open(model, "enumeration");
  expect_right_answer(session);
  const Load load(session);
  const std::pair<BackendOptions, const char*> cases[] = {
      {{"absent"}, "unknown backend"},
      {{"faulty", {{"absent", 1}}}, "unknown option"},
      {{"faulty", {{"fault", "huge"}}}, "memory"},
      {{"faulty", {{"fault", "refuse"}, {"when", "estimate"}}}, "told to"},
      {{"faulty", {{"fault", "fail"}, {"when", "compile"}}}, "told to"},
      {{"faulty", {{"fault", "fail"}, {"when", "new_state"}}}, "told to"},
      {{"faulty", {{"fault", "nan_marginal"}}}, "not finite"},
      {{.name = "faulty", .settings = {{"fault", "crash"}}, .isolate = true}, "crashed"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(failure([&] { session.use(bad.first); }), HasSubstr(bad.second));
    EXPECT_EQ(expect_right_answer(session).backend(), "enumeration");
  }
}

TEST_F(Swap, TheNewBackendMustGiveAllThatWasAsked) {
  Session session = host.open(model, "faulty");
  expect_right_answer(session);
  session.use("enumeration");
  session.best();
  session.use("enumeration");  // What was asked is remembered across swaps.
  EXPECT_THAT(failure([&] { session.use("faulty"); }), AllOf(HasSubstr("the old one stays"), HasSubstr("only log Z")));
}

TEST_F(Swap, ImpossibleEvidenceAndOtherTablesDoNotHoldItBack) {
  model.add_factor({"Wet"}, {0, 1});
  Session session = host.open(model, "faulty");
  EXPECT_THAT(failure([&] { session.infer({{"Wet", "no"}}); }), HasSubstr("impossible"));
  const std::vector<double> ones(model.log_tables().size(), 0.0);
  session.run({.log_tables = ones});
  session.use("enumeration");
  EXPECT_NEAR(session.run({.outputs = MRF_LOG_Z, .log_tables = ones}).log_z(), std::log(4), 1e-12);
}

TEST_F(Swap, ARequestThatFailedDoesNotHoldItBack) {
  Session session = host.open(model, "enumeration");
  EXPECT_THAT(failure([&] { session.sample(uint64_t{1} << 50); }), HasSubstr("memory"));
  session.use("faulty");
  expect_right_answer(session);
}

TEST_F(Swap, AStreamOfSamplesDoesNotRepeatItself) {
  Session session = host.open(model, "enumeration");
  Result result;
  const auto batch = [&] {
    session.run({.sample_count = 200, .continues = true}, result);
    return std::vector(result.answer().samples, result.answer().samples + 400);
  };
  const auto first = batch();
  session.use("enumeration");
  EXPECT_NE(batch(), first);
}

TEST_F(Reload, AHundredUnderLoad) {
  const Session session = host.open(model, "faulty");
  const Load load(session);
  load.await_an_answer();
  const size_t descriptors = open_descriptors();
  for (int reload = 0; reload < 100; ++reload) {
    install(reload % 2 == 0 ? "faulty_rebuilt" : "faulty");
    host.reload_plugin("faulty");
    ASSERT_EQ(diagnostic(expect_right_answer(session), "generation"), reload % 2 == 0 ? 2 : 1);
    load.await_an_answer();
  }
  EXPECT_LE(open_descriptors(), descriptors + 3);  // Each querying thread may still hold an old build.
}

TEST_F(Reload, ReachesEverySessionThatUsesThePluginAndKeepsItsSettings) {
  const Session biased = host.open(model, "faulty", {{"fault", "biased"}});
  const Session isolated = host.open(model, {.name = "faulty", .isolate = true});
  const Session other = host.open(model, "enumeration");
  const PluginInfo old_info = host.plugin("faulty");
  const Result old_result = expect_right_answer(isolated);
  install("faulty_rebuilt");
  host.reload_plugin("faulty");

  EXPECT_EQ(diagnostic(biased.infer(), "generation"), 2);
  EXPECT_NEAR(biased.log_z(), 0.25, 1e-12);
  EXPECT_EQ(diagnostic(isolated.infer(), "generation"), 2);
  EXPECT_EQ(diagnostic(host.open(model, "faulty").infer(), "generation"), 2);
  EXPECT_EQ(expect_right_answer(other).backend(), "enumeration");
  EXPECT_EQ(old_result.backend(), old_info.name());
}

TEST_F(Reload, ABundledPluginToo) {
  const Session session = host.open(model, "enumeration");
  const Load load(session);
  const mrf_plugin* old = host.plugin("enumeration").entry();
  host.reload_plugin("enumeration");
  EXPECT_NE(host.plugin("enumeration").entry(), old);
  load.await_an_answer();
}

TEST_F(Reload, OneThatFailsChangesNothing) {
  const Session idle = host.open(model, "faulty");
  const Session busy = host.open(model, "faulty");
  const Load load(busy);
  load.await_an_answer();
  const auto expect_refusal = [&](const char* reason) {
    EXPECT_THAT(failure([&] { host.reload_plugin("faulty"); }), AllOf(HasSubstr(file), HasSubstr(reason)));
  };
  install("faulty_aborts");
  expect_refusal("crashed");
  install("faulty_rebuilt_badly");
  expect_refusal("not finite");
  folder.write("mine.so", folder.read("mine.so").substr(0, 5000));
  expect_refusal("cut short");
  std::filesystem::copy_file(host.plugin("enumeration").path(), file,
                             std::filesystem::copy_options::overwrite_existing);
  expect_refusal("now holds the plugin \"enumeration\"");
  for (const Session* session : {&idle, &busy}) EXPECT_EQ(diagnostic(session->infer(), "generation"), 1);
  EXPECT_EQ(diagnostic(host.open(model, "faulty").infer(), "generation"), 1);
}

TEST_F(Reload, WhileSessionsOpenSwapAndClose) {
  Session shared = host.open(model, "faulty");
  const Load load(shared, 1);
  const std::jthread others([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      expect_right_answer(host.open(model, "faulty"));
      shared.use("faulty");
      load.await_an_answer();
    }
  });
  for (int reload = 0; reload < 10; ++reload) {
    install(reload % 2 == 0 ? "faulty_rebuilt" : "faulty");
    host.reload_plugin("faulty");
    EXPECT_EQ(diagnostic(shared.infer(), "generation"), reload % 2 == 0 ? 2 : 1);
  }
}

}  // namespace
}  // namespace mrf::test
