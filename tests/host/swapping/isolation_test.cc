#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/host/swapping/stranger.h"

namespace mrf::test {
namespace {

class Isolation : public Stranger {
 protected:
  // Only its queries with seed 1 go wrong.
  Session faulty(const char* fault, const char* when = "run", double time_limit = 0) const {
    return host.open(model, {.name = "faulty",
                             .settings = {{"fault", fault}, {"when", when}, {"seed", 1}},
                             .memory_limit = 16 << 20,
                             .time_limit = time_limit,
                             .isolate = true});
  }

  static pid_t worker_of(const Session& session) { return static_cast<pid_t>(diagnostic(session.infer(), "process")); }

  static bool ends(pid_t process) {
    pollfd end = {static_cast<int>(syscall(SYS_pidfd_open, process, 0)), POLLIN, 0};
    const bool ended = end.fd < 0 ? errno == ESRCH : poll(&end, 1, 30'000) == 1;
    close(end.fd);
    return ended;
  }
};

TEST_F(Isolation, GivesEveryOutputToTheLastBit) {
  model.add_variable("Alone", 3);
  model.add_tied_factor({"Wet", "Rain"}, 1);
  const std::vector<double> tables = {0.5, -1, 0, -HUGE_VAL, 2, 1};
  Request request = {.outputs = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_BEST,
                     .evidence = {-1, -1, 2},
                     .joints = {{2, 0}, {1}},
                     .best_count = 3,
                     .sample_count = 100'000,  // More than a socket holds.
                     .seed = 5,
                     .continues = true};
  const auto ask = [&](bool isolate) {
    const Session session = host.open(model, {.name = "enumeration", .isolate = isolate});
    std::vector<double> all;
    const auto keep = [&](const auto* values, size_t count) { all.insert(all.end(), values, values + count); };
    Result result;
    for (int batch = 0; batch < 4; ++batch) {
      request.log_tables = batch < 2 ? std::span<const double>() : tables;
      session.run(request, result);
      const mrf_answer& answer = result.answer();
      keep(&answer.log_z, 1);
      keep(answer.marginals, 7);
      keep(answer.counts, 6);
      keep(answer.joints, 8);
      keep(answer.best, 3 * answer.best_count);
      keep(answer.best_log_measures, answer.best_count);
      keep(answer.samples, 3 * request.sample_count);
    }
    return all;
  };
  EXPECT_TRUE(ask(true) == ask(false));
}

TEST_F(Isolation, AnswersForAModelWithNothingInIt) {
  EXPECT_EQ(host.open(Model(), {.name = "enumeration", .isolate = true}).log_z(), 0);
}

TEST_F(Isolation, AFaultCostsOneQuery) {
  const std::pair<const char*, const char*> faults[] = {{"crash", "faulty: its worker process crashed (Segmentation"},
                                                        {"abort", "crashed (Aborted)"},
                                                        {"exit", "exited with status 7"},
                                                        {"hog", "of memory and the limit is 16 MiB"},
                                                        {"garble", "no message"}};
  for (const auto& [fault, message] : faults) {
    const Session session = faulty(fault);
    const Load load(session, 1);
    EXPECT_THAT(failure([&] { session.run({.seed = 1}); }), HasSubstr(message));
    expect_right_answer(session);
  }
}

TEST_F(Isolation, ACrashInAnyCallIsContained) {
  for (const char* when : {"estimate", "compile", "new_state"}) {
    const Session session = faulty("crash", when);
    for (int again = 0; again < 2; ++again) EXPECT_THAT(failure([&] { session.infer(); }), HasSubstr("crashed"));
  }
}

TEST_F(Isolation, AutoPassesOverABackendThatCrashes) {
  const Session session =
      host.open(model, {.settings = {{"faulty.fault", "crash"}, {"faulty.when", "estimate"}}, .isolate = true});
  EXPECT_NE(expect_right_answer(session).backend(), "faulty");
}

TEST_F(Isolation, AHangEndsAtTheTimeLimit) {
  const Session session = faulty("hang", "run", 1);
  EXPECT_THAT(failure([&] { session.run({.seed = 1}); }), HasSubstr("time limit"));
}

TEST_F(Isolation, AHangHoldsUpNoOtherQueryAndCanBeCancelled) {
  const Session session = faulty("hang");
  StuckQuery hanging(session);
  expect_right_answer(session);
  EXPECT_THAT(hanging.cancel(), HasSubstr("cancelled"));
  expect_right_answer(session);
}

TEST_F(Isolation, APluginThatStopsWhenToldKeepsItsWorker) {
  const Session session = faulty("wait");
  const pid_t worker = worker_of(session);
  EXPECT_THAT(StuckQuery(session).cancel(), HasSubstr("cancelled"));
  EXPECT_EQ(worker_of(session), worker);
}

TEST_F(Isolation, AWorkerKilledBetweenQueriesCostsNone) {
  const Session session = faulty("none");
  Result stream;
  for (int batch = 0; batch < 2; ++batch) session.run({.continues = true}, stream);
  EXPECT_EQ(diagnostic(stream, "runs"), 2);
  const pid_t worker = worker_of(session);
  ASSERT_EQ(kill(worker, SIGKILL), 0);
  ASSERT_TRUE(ends(worker));
  session.run({.continues = true}, stream);
  EXPECT_THAT(stream.warnings(), ::testing::ElementsAre(HasSubstr("chains were lost")));
}

TEST_F(Isolation, LeavesNoProcessAndNoDescriptor) {
  const size_t descriptors = open_descriptors();
  const int inheritable = fcntl(STDERR_FILENO, F_DUPFD, 200);
  pid_t worker = 0;
  {
    const Session session = faulty("none");
    std::jthread([&] { worker = worker_of(session); }).join();
    EXPECT_EQ(worker_of(session), worker) << "it outlives the thread that started it";
    EXPECT_FALSE(std::filesystem::is_symlink("/proc/" + std::to_string(worker) + "/fd/" + std::to_string(inheritable)));
  }
  close(inheritable);
  EXPECT_EQ(waitpid(worker, nullptr, WNOHANG), -1);
  EXPECT_EQ(open_descriptors(), descriptors);
}

TEST_F(Isolation, WorksInAnApplicationThatIgnoresItsChildren) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  const Session session = faulty("crash");
  EXPECT_THAT(failure([&] { session.run({.seed = 1}); }), HasSubstr("its worker process ended"));
  expect_right_answer(session);
  std::signal(SIGCHLD, before);
}

TEST_F(Isolation, AForkGetsItsOwnWorkerWhichDiesWithItEvenInAHang) {
  const Session session = faulty("hang");
  const pid_t ours = worker_of(session);
  int ends_of_pipe[2];
  ASSERT_EQ(pipe(ends_of_pipe), 0);
  const pid_t child = fork();
  if (child == 0) {
    failure([&] {
      const pid_t worker = worker_of(session);
      const auto leave = [&](std::string_view, double) { _exit(write(ends_of_pipe[1], &worker, sizeof worker) < 0); };
      session.run({.seed = 1, .monitor = {leave}});
    });
    _exit(1);
  }
  close(ends_of_pipe[1]);
  pid_t theirs = 0;
  ASSERT_EQ(read(ends_of_pipe[0], &theirs, sizeof theirs), ssize_t{sizeof theirs});
  close(ends_of_pipe[0]);
  waitpid(child, nullptr, 0);
  EXPECT_NE(theirs, ours);
  EXPECT_TRUE(ends(theirs));
  EXPECT_EQ(worker_of(session), ours);
}

}  // namespace
}  // namespace mrf::test
