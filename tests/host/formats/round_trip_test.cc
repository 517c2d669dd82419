#include <gmock/gmock.h>

#include <random>

#include "tests/host/formats/model_files.h"
#include "tests/host/runtime/models.h"

namespace mrf::test {
namespace {

using testing::HasSubstr;

TEST(ModelFile, EveryFormatKeepsTheMeasure) {
  const ScratchFolder folder;
  std::mt19937 random(1);
  for (uint64_t seed = 0; seed < 12; ++seed) {
    const Model model = model_of(random_case(seed, {.spread = 5, .zeros = 0.05}));
    const Graph graph = model.graph();
    for (const char* name : {"m.json", "m.mrf.gz", "m.uai", "M.UAI.GZ", "m.fg"}) {
      write_model(model, folder / name);
      const Model copy = read_model(folder / name);
      ASSERT_EQ(copy.graph().state_total(), graph.state_total()) << name << seed;
      for (int trial = 0; trial < 50; ++trial) {
        Assignment states(graph.variable_count);
        for (size_t at = 0; at < states.size(); ++at)
          states[at] = static_cast<int32_t>(random() % graph.cardinalities[at]);
        ASSERT_NEAR(measure(copy, states), measure(model, states), 1e-12 * measure(model, states)) << name << seed;
      }
    }
  }
}

TEST(ModelFile, ValuesAreWrittenAsTheyWereTyped) {
  const ScratchFolder folder;
  const std::string text = "MARKOV\n2\n2 2\n1\n2 1 0\n\n4\n0.1 1e-300\n0 1000\n";
  write_model(model_in("m.uai", text), folder / "copy.uai");
  EXPECT_EQ(folder.read("copy.uai"), text);
}

TEST(ModelFile, LossesAreReported) {
  const ScratchFolder folder;
  Model model;
  model.add_variable("0", 2);
  model.add_tied_factor(Names{"0"}, model.add_factor({"0"}, {1, 2}));
  EXPECT_EQ(write_model(model, folder / "m.uai"), MRF_LOST_TYING);
  model.add_variable("1", {"no", "yes"});
  EXPECT_EQ(write_model(model, folder / "m.fg"), MRF_LOST_TYING | MRF_LOST_NAMES);
  EXPECT_EQ(write_model(model, folder / "m.json"), 0);
}

TEST(ModelFile, ValueThatDoesNotFitIsRefusedAndNothingIsWritten) {
  const ScratchFolder folder;
  EXPECT_THAT(failure([&] { write_model(model_in("m.uai", "MARKOV 0 1 0 1 1e400"), folder / "m.uai"); }),
              HasSubstr("would overflow; use .json or .mrf"));
  EXPECT_THAT(failure([&] { write_model(model_in("m.uai", "MARKOV 0 1 0 1 1e-400"), folder / "m.fg"); }),
              HasSubstr("would underflow"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(ModelFile, UnknownExtensionListsTheKnownOnes) {
  EXPECT_THAT(refusal_of("m.net", ""), HasSubstr(".json, .mrf, .uai, .fg, .bif"));
  EXPECT_EQ(mrf_formats_read_model(nullptr, nullptr), MRF_INVALID);
}

// Whatever is done to a file, it is read or refused with its name.
TEST(ModelFile, DamageIsNeverFatal) {
  const std::pair<const char*, std::string> samples[] = {
      {"m.uai", "BAYES 2 2 2 2 1 0 2 0 1 2 .8 .2 4 .9 .1 .2 .8 # end"},
      {"m.fg", "2\n1 5 2 1 0 1.5\n2 7 5 3 2 2 1 1e-3 4 2"},
      {"m.bif",
       "variable A { type discrete [2] {a, \"b\"}; } /**/ variable B { type discrete [1] {c}; property x; }\n"
       "probability (A) { table .5 .5; } probability (B | A) { (a) 1; default 1; }"}};
  const ScratchFolder folder;
  std::mt19937 random(1);
  for (const auto& sample : samples) {
    for (int trial = 0; trial < 500; ++trial) {
      std::string text = sample.second;
      for (int edit = 0; edit <= trial % 3; ++edit) {
        text[random() % text.size()] = trial % 5 == 0 ? static_cast<char>(random()) : text[random() % text.size()];
      }
      EXPECT_THAT(failure([&] { read_model(folder.write(sample.first, text)); }),
                  testing::AnyOf(HasSubstr(sample.first), "(it succeeded)"));
    }
  }
}

}  // namespace
}  // namespace mrf::test
