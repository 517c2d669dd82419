// What an application can rely on, whether or not the backend is isolated.
#include <unistd.h>

#include "tests/host/swapping/stranger.h"

namespace mrf::test {
namespace {

class Embedding : public Stranger, public ::testing::WithParamInterface<bool> {
 protected:
  static BackendOptions with_fault(const char* fault) {
    return {.name = "faulty", .settings = {{"fault", fault}}, .isolate = GetParam()};
  }
};

INSTANTIATE_TEST_SUITE_P(Isolated, Embedding, ::testing::Bool());

TEST_P(Embedding, EachHostHasItsOwnPluginsThreadsAndLog) {
  const auto live_apart = [&](uint32_t number, const char* build) {
    std::vector<std::string> log;
    Host own({.threads = number, .log = [&](mrf_log_level, std::string_view message) { log.emplace_back(message); }});
    own.load_plugin(built(build));
    const Result result = expect_right_answer(own.open(model, with_fault("none")));
    EXPECT_EQ(diagnostic(result, "generation"), number);
    EXPECT_EQ(diagnostic(result, "threads"), number);
    EXPECT_EQ(diagnostic(result, "process") != getpid(), GetParam());
    EXPECT_THAT(log, ::testing::ElementsAre("faulty is compiling"));
  };
  const std::jthread first(live_apart, 1, "faulty");
  const std::jthread second(live_apart, 2, "faulty_rebuilt");
}

TEST_P(Embedding, ManyThreadsAskOneSessionDifferentThings) {
  const Session session = host.open(model, {.name = "enumeration", .isolate = GetParam()});
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&session, thread] {
      const std::vector<double> tables(6, thread);
      for (int round = 0; round < 50; ++round) {
        expect_right_answer(session);
        EXPECT_EQ(session.best().best_state("Rain"), "no");
        EXPECT_NEAR(session.run({.outputs = MRF_LOG_Z, .log_tables = tables}).log_z(), std::log(4) + 2 * thread, 1e-12);
      }
    });
  }
}

TEST_P(Embedding, ProgressArrivesAndCancellationStops) {
  bool waiting = false;
  const Monitor monitor = {[&](std::string_view stage, double part) { waiting = stage == "waiting" && part == 0.5; },
                           [&] { return waiting; }};
  EXPECT_THAT(failure([&] { host.open(model, with_fault("wait")).run({.monitor = monitor}); }), HasSubstr("cancelled"));
}

TEST_P(Embedding, TheTimeLimitStops) {
  BackendOptions options = with_fault("wait");
  options.time_limit = 0.05;
  EXPECT_THAT(failure([&] { host.open(model, options).infer(); }), HasSubstr("time limit of 0.05 s"));
}

TEST_P(Embedding, AutoWarnsOfABackendThatFails) {
  BackendOptions options = with_fault("fail");
  options.name = "auto";
  options.settings.emplace_back("when", "estimate");
  EXPECT_THAT(expect_right_answer(host.open(model, options)).warnings(),
              testing::ElementsAre("A backend was passed over: faulty: it was told to."));
}

TEST_P(Embedding, ABadAnswerIsThePluginsErrorAndNoResult) {
  const std::pair<const char*, const char*> faults[] = {
      {"nan_log_z", "faulty: the plugin is at fault: its log Z is not finite"},
      {"nan_marginal", "faulty: the plugin is at fault: a marginal is not finite, or was never written"},
      {"unwritten", "faulty: the plugin is at fault: a marginal is not finite, or was never written"},
      {"unscaled", "faulty: the plugin is at fault: a marginal does not sum to 1"},
      {"infinite_count",
       "faulty: the plugin is at fault: its counts are not finite, or do not sum to the number of factors"},
      {"no_marginals", "faulty: the plugin is at fault: it left out an output that was asked for"},
      {"no_quality", "faulty: the plugin is at fault: its answer has no quality"},
      {"moved_array", "faulty: the plugin is at fault: it changed where the answer's arrays point"},
      {"bad_sample", "faulty: the plugin is at fault: a sample has a state that is out of range"},
      {"fail", "faulty: it was told to"}};
  for (const auto& bad : faults) {
    const Request request = {.outputs = MRF_MARGINALS | MRF_COUNTS,
                             .sample_count = bad.first == std::string("bad_sample") ? 1U : 0U};
    Result result;
    EXPECT_EQ(failure([&] { host.open(model, with_fault(bad.first)).run(request, result); }), bad.second);
    EXPECT_EQ(result.answer().outputs, 0U);
  }
}

}  // namespace
}  // namespace mrf::test
