// `describe`, `draw`, `convert`, `plugin list` and `plugin describe`.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

json named_in(const json& list, const std::string& name, const char* key = "name") {
  const auto found = std::find_if(list.begin(), list.end(), [&](const json& item) { return item[key] == name; });
  return found == list.end() ? json() : *found;
}

TEST(Describe, SizesAndStructure) {
  const Shell shell;
  shell.write("m.uai", "MARKOV 5 2 2 2 3 2  4 2 0 1 2 1 2 2 2 0 2 2 3  4 1 1 1 0 4 1 1 1 1 4 1 1 1 1 6 1 1 1 1 1 1");
  const json facts = json::parse(shell.output("mrf describe m.uai --format json"));
  EXPECT_EQ(facts["variables"], 5);
  EXPECT_EQ(facts["parameters"], 18);
  EXPECT_EQ(facts["zeros"], 1);
  EXPECT_EQ(facts["edges"], 4);
  EXPECT_EQ(facts["components"], 2);
  EXPECT_EQ(facts["width"], 2);
  EXPECT_EQ(facts["maximal_cliques"], json::parse(R"([["0", "1", "2"], ["2", "3"], ["4"]])"));
  EXPECT_EQ(named_in(facts["backends"], "junction_tree", "backend")["kind"], "exact");
  EXPECT_TRUE(named_in(facts["backends"], "chain", "backend").contains("refusal"));
  EXPECT_THAT(shell.output("mrf describe m.uai"), HasSubstr("18 (1 zero), against 48 in the full joint table"));
}

// The searches on this grid take far longer than reading it.
TEST(Describe, KeepsToTheTimeLimit) {
  const std::string command = "mrf describe rain.json --plugin '" MRF_FAULTS_DIR
                              "/faulty.so' --set faulty.fault=wait --set faulty.when=estimate --time-limit 0.2";
  EXPECT_THAT(Shell().refusal(command), HasSubstr("the time limit of 0.2 s ran out"));
}

TEST(Describe, BlanketAndSeparation) {
  const Shell shell;
  const std::string describe = "mrf describe students.json ";
  EXPECT_EQ(shell.output(describe + "--blanket A"), "The Markov blanket of A is {B, D}.\n");
  EXPECT_EQ(shell.output(describe + "--separate A --from C --given B"), "{A} is not separated from {C} by {B}.\n");
  EXPECT_EQ(shell.output(describe + "--separate A --from C --given B --observe D=1 --format json"),
            "{\"separated\": true}\n");
}

TEST(Draw, NetworkAndFactorGraph) {
  const Shell shell;
  EXPECT_THAT(shell.output("mrf draw rain.json"),
              AllOf(HasSubstr("v0 [label=<Rain>]"), HasSubstr("v0 -- v1 [penwidth=4.00")));
  EXPECT_THAT(shell.output("mrf draw rain.json --graph factors"),
              AllOf(HasSubstr("f1 -- v1;"), Not(HasSubstr("v0 --"))));
  EXPECT_THAT(shell.output("mrf draw rain.json --marginals --observe Wet=yes"),
              AllOf(HasSubstr("0.667"), HasSubstr(R"(width="33" height="9")"), HasSubstr("Wet = yes")));
}

TEST(Draw, TheNameGivesTheFormat) {
  const Shell shell;
  shell.output("mrf draw rain.json -o 'a b;.svg' && mrf draw rain.json -o rain.PNG");
  EXPECT_THAT(shell.read("a b;.svg"), HasSubstr(">Rain<"));
  EXPECT_TRUE(shell.read("rain.PNG").starts_with("\x89PNG"));
}

TEST(Draw, SaysWhenGraphvizIsMissing) {
  EXPECT_THAT(Shell().refusal("program=$(command -v mrf); PATH=. \"$program\" draw rain.json -o rain.svg"),
              HasSubstr("needs Graphviz"));
}

TEST(Convert, WarnsOfWhatIsLost) {
  const Shell shell;
  EXPECT_THAT(shell.run("mrf convert rain.json rain.uai").err, HasSubstr("warning: rain.uai cannot hold names"));
  EXPECT_THAT(json::parse(shell.output("mrf convert rain.json rain.uai --format json"))["warnings"][0],
              HasSubstr("names"));
  EXPECT_EQ(shell.run("mrf convert rain.uai rain.fg.gz").err, "");
  shell.output("mrf convert rain.json rain.mrf");
  EXPECT_EQ(shell.output("mrf infer rain.mrf"), shell.output("mrf infer rain.json"));
}

TEST(PluginList, NamesFilesAndOptions) {
  const Shell shell;
  const json tree = named_in(json::parse(shell.output("mrf plugin list --format json"))["plugins"], "junction_tree");
  const std::string path = tree["path"];
  EXPECT_TRUE(std::filesystem::equivalent(path, MRF_PLUGIN_DIR "/junction_tree.so"));
  EXPECT_EQ(json::parse(shell.output("mrf plugin describe junction_tree --format json")), tree);
  EXPECT_THAT(shell.output("mrf plugin describe mle"), HasSubstr("for --set mle.KEY=VALUE"));
  EXPECT_THAT(shell.refusal("mrf plugin describe nothing"), HasSubstr("junction_tree"));
}

}  // namespace
}  // namespace mrf::test
