#include <gmock/gmock.h>

#include <numbers>

#include "tests/host/formats/model_files.h"

namespace mrf::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kUai = "MARKOV\n3\n2 3 1\n2\n2 1 0\n0\n6\n1 2\n3 4\n5 0\n1\n10\n";

TEST(Uai, LastVariableRunsFastest) {
  const Model model = model_in("m.uai", kUai);
  EXPECT_DOUBLE_EQ(measure(model, {1, 0, 0}), 20);
  EXPECT_DOUBLE_EQ(measure(model, {0, 2, 0}), 50);
  EXPECT_EQ(measure(model, {1, 2, 0}), 0);
  EXPECT_EQ(model.variable_name(2), "2");
}

TEST(Uai, SpellingDoesNotMatter) {
  const char* typed =
      "\xEF\xBB\xBF# by hand\r\nmarkov 3\t2 3 1 2\r2 1 0# pair\r\n\r\n0 6 1. +2 .3E1 40e-1 5.00 -0 1 1e+1";
  EXPECT_EQ(logs_of(model_in("M.UAI", typed)), logs_of(model_in("m.uai", kUai)));
}

TEST(Uai, ValuesMayBeBeyondADouble) {
  constexpr double kLn10 = std::numbers::ln10;
  EXPECT_THAT(logs_of(model_in("m.uai", "MARKOV 1 4 1 1 0 4 1e-400 2.5E+400 1e-320 0e-400")),
              ElementsAre(DoubleNear(-400 * kLn10, 1e-12), DoubleNear(400 * kLn10 + std::log(2.5), 1e-12),
                          DoubleNear(-320 * kLn10, 1e-12), -HUGE_VAL));
}

TEST(Uai, WordsAndLinesSpanChunks) {
  constexpr int kStates = 30000;
  std::string text = "MARKOV 1 30000 1 1 0 30000";
  for (int state = 1; state <= kStates; ++state) text += "\r\n" + std::to_string(state) + ".25";
  const std::vector<double> logs = logs_of(model_in("m.uai", text));
  for (int state = 1; state <= kStates; ++state) ASSERT_EQ(logs[state - 1], std::log(state + 0.25));
  EXPECT_THAT(refusal_of("m.uai", text + " x"), HasSubstr("line 30001:"));
}

TEST(Uai, OverlongNumberIsNotReadAsTwo) {
  EXPECT_THAT(refusal_of("m.uai", "MARKOV 1 2 1 1 0 2 0." + std::string(70000, '0')),
              HasSubstr("longer than the limit"));
}

TEST(Uai, FaultsAreNamedWithTheirLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "line 1: expected MARKOV or BAYES, but the file ends"},
      {"MARKOV 1 2 1 1 0\n2 0.5", "line 2: expected a table's entry, but the file ends"},
      {"MARKOV 1 2 1 1 0\n3 1 1 1", "line 2: table 0 declares 3 entries, but its scope (0) needs 2"},
      {"MARKOV 1 2 1\n1 7", "line 2: a scope's variable is 7, but there are only 1"},
      {"MARKOV 1 2 1\n2 0 0", "line 2: the scope has variable 0 twice"},
      {"MARKOV 1 2 1 1 0 2\n1\n-1", "line 3: the entry -1 is negative"},
      {"MARKOV 1 2 1 1 0 2 1 -1e-999", "is negative"},
      {"MARKOV 1 2 1 1 0 2 1 nan", "found \"nan\""},
      {"MARKOV 1 2 1 1 0 2 1 inf", "the entry inf is infinite"},
      {"MARKOV 1 2 1 1 0 2 0,5 0,5", "found \"0,5\""},
      {"MARKOV 1 2 1 1 0 2 1 1 1", "expected the end of the file"},
      {"MARKOV 1\n0 0", "line 2"},
      {"MARKOV 2.5", "expected the number of variables"},
      {"MARKOV 99999999999999999999999", "over the limit"},
      {"MARKOV 2 1000000 1000000 1 2 0 1", "more than the limit"},
      {"BAYES 2 1 1 2 2 0 1 2 1 0 1 1 1 1", "directed cycle"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(refusal_of("bad.uai", text), AllOf(HasSubstr("bad.uai"), HasSubstr(cause)));
  }
}

Assignment evidence_in(const char* name, const char* text) {
  return read_evidence(model_in("m.uai", kUai), ScratchFolder().write(name, text));
}

TEST(EvidenceFile, EveryFormGivesTheSame) {
  for (const char* text : {"2 1 2 0 1", "1\r\n2 0 1 1 2\r\n", "3 0 1 0 1 1 2"}) {
    EXPECT_THAT(evidence_in("e.evid", text), ElementsAre(1, 2, MRF_UNOBSERVED));
  }
  for (const char* text : {R"({"0": "1", "1": 2, "2": null})",
                           R"({"log_z": 1, "a": [{"2": 0}], "assignment": {"0": "1", "1": "2"}, "b": {"2": 0}})"}) {
    EXPECT_THAT(evidence_in("e.JSON", text), ElementsAre(1, 2, MRF_UNOBSERVED));
  }
  for (const char* text : {"0", "1\n0"}) EXPECT_THAT(evidence_in("e.evid", text), testing::Each(MRF_UNOBSERVED));
}

TEST(EvidenceFile, FaultsAreNamed) {
  const std::array<const char*, 3> cases[] = {
      {"e.evid", "2 0 1", "declares 2 observed variables, but 1"},
      {"e.evid", "2 0 1 1", "cut off"},
      {"e.evid", "2\n1 0 1\n1 0 0", "line 1"},
      {"e.evid", "1\n3 0", "line 2: unknown variable 3"},
      {"e.evid", "1 0 2", "unknown state 2"},
      {"e.evid", "2 0 0 0 1", "impossible"},
      {"e.json", "{\n\"0\": ", "line 2"},
      {"e.json", "[1]", "expected an object"},
      {"e.json", R"({"0": "0", "0": "1"})", "two states"},
      {"e.evid", "# nothing\n", "the file is empty"},
      {"e.json", R"({"0\u0000x": "1"})", "NUL"},
      {"e.json", R"({"factors": [{}, {"0": "1"}]})", "\"factors\" needs the name of a state"},
      {"e.json", R"({"assignment": {"0": [1]}})", "\"0\" needs the name of a state"},
      {"e.json", R"({"Snow": "0"})", "Snow"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(failure([&] { evidence_in(bad[0], bad[1]); }), AllOf(HasSubstr(bad[0]), HasSubstr(bad[2])));
  }
}

TEST(EvidenceFile, RoundTrip) {
  const ScratchFolder folder;
  const Model model = model_in("m.uai", kUai);
  const Assignment evidence = {MRF_UNOBSERVED, 2, 0};
  for (const char* name : {"e.evid", "e.json.gz"}) {
    write_evidence(model, folder / name, evidence);
    EXPECT_EQ(read_evidence(model, folder / name), evidence);
  }
  EXPECT_EQ(folder.read("e.evid"), "2 1 2 2 0\n");
  EXPECT_THAT(failure([&] { write_evidence(model, folder / "e.evid", {2, 0, 0}); }), HasSubstr("no state 2"));
}

TEST(ResultFile, RoundTrip) {
  const ScratchFolder folder;
  const Model model = model_in("m.uai", kUai);
  for (const char* text : {"PR\n2\n", "MAR\n3 2 0.25 0.75 3 0.1 0.2 0.7 1 1\n", "MAP\n3 1 2 0\n", "MMAP\n1 1 2\n"}) {
    Solution solution = read_result(model, folder.write("in", text));
    auto answer = sized<mrf_answer>();
    answer.outputs = MRF_LOG_Z | MRF_MARGINALS | MRF_BEST;
    answer.log_z = solution.log_z;
    answer.marginals = solution.marginals.data();
    answer.best = solution.best.data();
    check(mrf_formats_write_result(model.get(), (folder / "out").c_str(), solution.task, &answer));
    EXPECT_EQ(folder.read("out"), text);
  }
}

TEST(ResultFile, LastSolutionCountsAndMustFitTheModel) {
  const ScratchFolder folder;
  const Model model = model_in("m.uai", kUai);
  EXPECT_DOUBLE_EQ(read_result(model, folder.write("r", "PR\n1\n-BEGIN-\n3")).log_z, std::log(1000));
  EXPECT_THAT(failure([&] { read_result(model, folder.write("r", "MPE\n2 0 0")); }), HasSubstr("the model has 3"));
  EXPECT_THAT(failure([&] { read_result(model, folder.write("r", "MAR 3 2 2")); }), HasSubstr("not a probability"));
  EXPECT_THAT(failure([&] { read_result(model, folder.write("r", "PR 1e308")); }), HasSubstr("infinite"));
}

}  // namespace
}  // namespace mrf::test
