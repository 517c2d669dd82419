#include <gmock/gmock.h>

#include <cmath>

#include "mrf/mrf.hpp"
#include "tests/host/runtime/models.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_folder.h"

namespace mrf::test {
namespace {

class ModelFile : public testing::Test {
 protected:
  Model read_json(const std::string& text) const { return Model::read(folder.write("m.json", text)); }

  ScratchFolder folder;
};

TEST_F(ModelFile, KeepsEveryBit) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Model model = model_of(random_case(seed, {.zeros = 0.2}));
    model.add_variable("a \"b\",\n<c> é", {"=1", "-Infinity", "名"});
    model.add_factor(model.variables({"a \"b\",\n<c> é"}), std::vector{5e3, -5e3, -HUGE_VAL}, MRF_LOG_VALUES);
    for (const char* name : {"m.json", "m.mrf", "M.JSON.GZ"}) {
      model.write(folder / name);
      expect_same(Model::read(folder / name), model);
    }
  }
}

TEST_F(ModelFile, JsonIsWrittenAsAPersonWould) {
  rain().write(folder / "m.json");
  EXPECT_THAT(folder.read("m.json"),
              testing::HasSubstr(R"(    {"scope": ["Rain", "Wet"], "values": [0.9, 0.1, 0.2, 0.8]})"));
}

TEST_F(ModelFile, ReadsJsonAsPeopleTypeIt) {
  const Model model = read_json(
      "\xEF\xBB\xBF// Two coins.\r\n"
      R"({"factors": [{"scope": ["a"], "table": "coin"}, {"scope": ["b"], "table": "coin"}],
          "tables": [{"name": "coin", "logValues": [0, "-inf"]}],
          "variables": [{"name": "a", "states": [0, 1]}, {"name": "b", "states": [false, true]}]})");
  EXPECT_EQ(model.graph().table_count, 1);
  EXPECT_EQ(model.state_name(1, 1), "true");
  EXPECT_THAT(copied(model.log_tables()), testing::ElementsAre(0, -HUGE_VAL));
  model.write(folder / "again.json");
  EXPECT_THAT(folder.read("again.json"), testing::HasSubstr(R"("table": "coin")"));
}

TEST_F(ModelFile, BadJsonIsRefusedWithItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"scope": ["a"], "values": [1, null, 2]})", "has null"},
      {R"({"scope": ["a"], "values": [[1], [2]]})", "one flat list of numbers"},
      {R"({"scope": ["a"], "values": [1, -2]})", "entry 2 is -2"},
      {R"({"scope": ["a"], "values": [1, 1e-400]})", "too small"},
      {R"({"scope": ["a"], "values": [1, 1e400]})", "overflow"},
      {R"({"scope": ["a"], "values": [1, NaN]})", "not valid JSON"},
      {R"({"scope": ["a"], "value": [1, 2]})", "unknown key \"value\"; the keys here are scope, values"},
      {R"({"scope": ["a"], "values": [1], "values": [2]})", "twice"},
      {R"({"scope": ["b"], "values": [1, 2]})", "unknown variable \"b\""},
      {R"({"scope": "a", "values": [1, 2]})", "list of names"},
      {R"({"scope": ["a"], "table": "t"})", "unknown table \"t\""},
      {R"({"scope": ["a"], "values": [1, 2], "log_values": [0, 0]})", "not both"},
  };
  for (const auto& [factor, cause] : cases) {
    const std::string text =
        std::string(R"({"variables": [{"name": "a", "states": ["x", "y"]}],)") + "\n\"factors\": [\n" + factor + "\n]}";
    EXPECT_THAT(failure([&] { read_json(text); }),
                testing::AllOf(testing::HasSubstr("m.json, line 3"), testing::HasSubstr(cause)));
  }
  EXPECT_THAT(failure([&] { read_json(""); }), testing::HasSubstr("m.json, line 1"));
  EXPECT_THAT(failure([&] { read_json(std::string(100'000, '[')); }), testing::HasSubstr("expected a JSON object"));
  EXPECT_THAT(failure([&] { read_json(R"({"format_version": 99})"); }), testing::HasSubstr("upgrade"));
}

TEST_F(ModelFile, AFewBytesCannotStandForAHugeTable) {
  Model model;
  std::string scope;
  for (int variable = 0; variable < 28; ++variable) {
    model.add_variable(2);
    scope += (variable > 0 ? ", \"" : "\"") + std::to_string(variable) + '"';
  }
  model.add_weight("w");
  model.write(folder / "variables.json");
  std::string text = folder.read("variables.json");
  text.insert(text.rfind('}'), R"(, "factors": [{"features": [{"weight": "w"}], "scope": [)" + scope + "]}]");
  EXPECT_THAT(failure([&] { read_json(text); }), testing::HasSubstr("leave out more than the limit of 4194304"));
}

TEST_F(ModelFile, EveryCutOfABinaryFileIsRefused) {
  rain().write(folder / "m.mrf");
  const std::string whole = folder.read("m.mrf");
  for (size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THAT(failure([&] { Model::read(folder.write("cut.mrf", whole.substr(0, length))); }),
                testing::HasSubstr("cut.mrf"));
  }
}

}  // namespace
}  // namespace mrf::test
