#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "mrf/mrf.hpp"
#include "tests/host/runtime/models.h"
#include "tests/support/failure.h"
#include "tests/support/oracle.h"

namespace mrf::test {
namespace {

using testing::HasSubstr;

TEST(Session, AnswersEachKindOfQuery) {
  const Session session = Host().open(rain());
  EXPECT_NEAR(session.infer({{"Wet", "yes"}}).marginal("Rain", "yes"), 2.0 / 3, 1e-12);
  EXPECT_NEAR(session.log_z({{"Wet", "yes"}}), std::log(0.24), 1e-12);
  EXPECT_NEAR(session.joint({"Wet", "Rain"}).joint()[1], 0.04, 1e-12);
  EXPECT_EQ(session.best({{"Wet", "yes"}}).best_state("Rain"), "yes");
  EXPECT_NEAR(session.best({}, {"Wet"}).best_log_measure(), std::log(0.76), 1e-12);
  EXPECT_EQ(session.sample(5, {{"Wet", "yes"}}).sample(4)[1], 1);
  EXPECT_EQ(session.infer().quality(), MRF_EXACT);
  EXPECT_THAT(failure([&] { session.infer().counts(); }), HasSubstr("no counts"));
}

TEST(Session, NewEvidenceAndTablesGiveRightAnswersWhateverWasPromised) {
  const Host host;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const Case first = random_case(seed, {.zeros = 0.3});
    const Session session = host.open(model_of(first), {.run_count = seed % 2 == 0 ? 1.0 : 0.0});
    Case unobserved = first;
    std::fill(unobserved.evidence.begin(), unobserved.evidence.end(), MRF_UNOBSERVED);
    Case no_zeros = first;
    for (double& entry : no_zeros.log_tables) entry = std::max(entry, -2.0);
    Result result;
    for (const Case* model : {&first, &std::as_const(unobserved), &std::as_const(no_zeros), &first}) {
      Request request{.outputs = MRF_LOG_Z | MRF_COUNTS, .evidence = model->evidence};
      if (model != &first) request.log_tables = model->log_tables;
      session.run(request, result);
      expect_right(*model, {.outputs = request.outputs},
                   {.answer = result.answer(), .counts = copied(result.counts())});
    }
  }
}

TEST(Session, CompilesOnceForAnyEvidenceOnASmallModel) {
  int choices = 0;
  const Host host(
      {.log = [&](mrf_log_level, std::string_view message) { choices += message.starts_with("auto: chose") ? 1 : 0; }});
  const Session session = host.open(rain());
  for (const Evidence& evidence : {Evidence{{"Wet", "yes"}}, Evidence{{"Rain", "no"}}, Evidence{}})
    session.infer(evidence);
  EXPECT_EQ(choices, 1);
  for (const double value : {1.0, 2.0, 3.0}) session.run({.log_tables = std::vector(6, value)});
  EXPECT_EQ(choices, 2);
}

TEST(Session, KeepsItsModelAndOutlivesItsHost) {
  Model model = rain();
  const Session session = Host().open(model);
  model.set_log_tables(std::vector(6, 1.0));
  EXPECT_NEAR(session.log_z(), 0, 1e-12);
}

TEST(Session, BatchesOfSamplesGoOn) {
  const Session session = Host().open(model_of(grid_case(1, 3, 3, 3, 0.1)), "enumeration");
  const Request batch{.sample_count = 1, .seed = 4, .continues = true};
  Result stream;
  session.run(batch, stream);
  const auto first = copied(stream.sample(0));
  session.run(batch, stream);
  EXPECT_NE(copied(stream.sample(0)), first);
  EXPECT_EQ(copied(session.run(batch).sample(0)), first);
}

TEST(Session, AStreamNeverRepeatsItsFirstBatch) {
  const Model model = model_of(grid_case(1, 3, 3, 3, 0.1));
  const Session session = Host().open(model, "enumeration");
  const Request batch{.sample_count = 1, .continues = true};
  Request refused = batch;
  refused.start = Assignment(9, 7);
  Request other_tables = batch;
  other_tables.log_tables = model.log_tables();

  Result stream;
  session.run(batch, stream);
  const auto first = copied(stream.sample(0));
  EXPECT_THAT(failure([&] { session.run(refused, stream); }), HasSubstr("start"));
  for (const Request& request : {batch, other_tables, batch}) {
    session.run(request, stream);
    EXPECT_NE(copied(stream.sample(0)), first);
  }
}

TEST(Session, KeepsItsBudgetWhenOnlyTheBackendChanges) {
  Session session = Host().open(rain(), {.memory_limit = 1 << 26, .time_limit = 5, .isolate = true});
  session.use("enumeration");
  EXPECT_EQ(session.infer().backend(), "enumeration");
  EXPECT_EQ(session.budget().memory_limit, 1 << 26);
  EXPECT_EQ(session.budget().time_limit, 5);
  EXPECT_TRUE(session.budget().isolate);
  session.use(BackendOptions{});
  EXPECT_FALSE(session.budget().isolate);
}

TEST(Session, RefusesAFieldOfALaterReleaseOnlyIfItIsSet) {
  struct Later {
    mrf_backend_options known;
    uint64_t added;
  } options{};
  options.known.size = sizeof options;
  const Session session = Host().open(rain());
  EXPECT_EQ(mrf_session_use(session.get(), &options.known, nullptr), MRF_OK);
  options.added = 1;
  EXPECT_EQ(mrf_session_use(session.get(), &options.known, nullptr), MRF_UNSUPPORTED);
}

TEST(Library, HasTheVersionOfItsHeaders) {
  EXPECT_EQ(mrf_version(), fmt::format("{}.{}.{}", MRF_VERSION_MAJOR, MRF_VERSION_MINOR, MRF_VERSION_PATCH));
}

TEST(Session, RefusesBadRequests) {
  Model model = rain();
  model.add_factor({"Wet"}, {1, 0});
  const Session session = Host().open(model);
  const auto refusal = [&](const Request& request) { return failure([&] { session.run(request); }); };
  EXPECT_THAT(refusal({.evidence = {-1, 1}}), HasSubstr("impossible"));
  EXPECT_THAT(refusal({.evidence = {2, -1}}), HasSubstr("gives \"Rain\" the state 2"));
  EXPECT_THAT(refusal({.evidence = {0}}), HasSubstr("evidence has 1 values"));
  EXPECT_THAT(refusal({.log_tables = std::vector<double>(8, NAN)}), HasSubstr("nan"));
  EXPECT_THAT(refusal({.joints = {{0, 0}}}), HasSubstr("listed twice"));
  EXPECT_THAT(refusal({.outputs = MRF_BEST, .maximised = {7}}), HasSubstr("no variable 7"));
  EXPECT_THAT(refusal({.sample_count = uint64_t{1} << 60}), HasSubstr("memory"));
  EXPECT_THAT(refusal({.evidence = {0, -1}, .start = {1, 0}}), HasSubstr("contradicts the evidence"));
  EXPECT_THAT(refusal({.start = {0, 1}}), HasSubstr("measure zero: the factor on Wet"));
  EXPECT_NEAR(session.log_z(), std::log(0.76), 1e-12);
}

TEST(Session, RefusesUnknownBackendsAndOptions) {
  const Host host;
  EXPECT_THAT(failure([&] { host.open(rain(), "enumerate"); }),
              testing::AllOf(HasSubstr("unknown backend"), HasSubstr("enumeration")));
  EXPECT_THAT(failure([&] {
                host.open(rain(), "enumeration", {{"depth", 3}});
              }),
              HasSubstr("unknown option \"depth\""));
}

TEST(Session, ANamedBackendIsRefusedRatherThanReplaced) {
  const Host host;
  const Model wide = model_of(grid_case(1, 8, 8, 2, 1));
  EXPECT_THAT(failure([&] { host.open(wide, "enumeration").infer(); }),
              HasSubstr("enumeration would take too much time"));
  EXPECT_GT(host.open(wide, "enumeration").estimate().seconds, 3600);
  EXPECT_THAT(failure([&] { host.open(rain(), {.name = "enumeration", .memory_limit = 100}).infer(); }),
              HasSubstr("of memory and the limit is 100 bytes"));
}

TEST(Session, StopsWhenCancelled) {
  const Session session = Host().open(model_of(grid_case(1, 6, 6, 2, 1)), "enumeration");
  EXPECT_THAT(failure([&] { session.run({.monitor = {.cancelled = [] { return true; }}}); }), HasSubstr("cancelled"));
}

}  // namespace
}  // namespace mrf::test
