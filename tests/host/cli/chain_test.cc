#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

using testing::HasSubstr;

class ChainCommand : public testing::Test {
 protected:
  nlohmann::json report(const std::string& arguments) const {
    return nlohmann::json::parse(shell.output("mrf chain --format json " + arguments));
  }

  nlohmann::json report_on(const std::string& matrix) const {
    shell.write("m.csv", matrix);
    return report("m.csv");
  }

  std::string refusal_of(const std::string& matrix) const {
    shell.write("m.csv", matrix);
    return shell.refusal("mrf chain m.csv");
  }

  Shell shell;
};

TEST_F(ChainCommand, FindsWhereAndHowSoonAMatrixSettles) {
  const nlohmann::json got = report_on("0.9,0.1\n0.3,0.7\n");
  EXPECT_EQ(got["regular"], true);
  EXPECT_NEAR(got["stationary"][0], 0.75, 1e-15);
  EXPECT_EQ(got["steps"], 9);  // After t steps the distance is 0.75 * 0.6^t.
  EXPECT_EQ(report("m.csv --distance 0.5")["steps"], 1);
  EXPECT_THAT(shell.output("mrf chain weather.csv"), testing::ContainsRegex("is regular(.|\n)*sunny +0.4615"));
}

TEST_F(ChainCommand, ReadsNamesWhereverTheyAre) {
  for (const char* matrix : {"a,b\n0.9,0.1\n0.3,0.7\n", "a,0.9,0.1\nb,0.3,0.7\n", ",a,b\nB,0.3,0.7\na,0.9,0.1\n",
                             "Weather\n\nfrom;a;b\r\na;0,9;0,1\r\nb;0,3;0,7\r\n"}) {
    const nlohmann::json got = report_on(matrix);
    EXPECT_EQ(got["states"], nlohmann::json::array({"a", "b"})) << matrix;
    EXPECT_NEAR(got["stationary"][0], 0.75, 1e-15) << matrix;
  }
  for (const char* matrix : {",0,1\n0,0.9,0.1\n1,0.3,0.7\n", "0,1\n0.9,0.1\n0.3,0.7\n", "1,2\n0.9,0.1\n0.3,0.7\n"}) {
    EXPECT_NEAR(report_on(matrix)["stationary"][0], 0.75, 1e-15) << matrix;
  }
  EXPECT_EQ(report_on("1\n")["steps"], 0);
}

TEST_F(ChainCommand, ExplainsAChainThatIsNotRegular) {
  EXPECT_EQ(report_on("0,1\n1,0\n")["closed_classes"][0]["period"], 2);
  EXPECT_THAT(shell.output("mrf chain m.csv"), HasSubstr("not regular: it has period 2"));
  const nlohmann::json got = report_on("1,0,0\n0.5,0,0.5\n0,0,1\n");
  EXPECT_EQ(got["closed_classes"][1]["states"], nlohmann::json::array({2}));
  EXPECT_TRUE(got["stationary"].is_null() && got["steps"].is_null());
  EXPECT_THAT(shell.output("mrf chain m.csv"), HasSubstr("2 closed classes, and it leaves 1 state for good"));
  EXPECT_EQ(report_on("1,0\n0.5,0.5\n")["steps"], 7);
}

TEST_F(ChainCommand, GivesAModelsGibbsMatrix) {
  const nlohmann::json got = report("students.json");
  EXPECT_EQ(got["states"][4], "A=0 B=1 C=0 D=0");
  EXPECT_NEAR(got["stationary"][4], 4.131818223e-6, 1e-15);
  shell.output("mrf chain students.json --matrix > sweep.csv");
  EXPECT_EQ(report("sweep.csv")["steps"], got["steps"]);
  EXPECT_EQ(report("students.json --observe A=1 --matrix")["matrix"].size(), 8);
}

TEST_F(ChainCommand, CountsTheStatesThatItLeavesOut) {
  shell.write("six.uai", "MARKOV 6 2 2 2 2 2 2 0");
  EXPECT_THAT(shell.output("mrf chain six.uai"), HasSubstr("and 32 less likely"));
}

TEST_F(ChainCommand, ScalesRoundedRowsAndSaysSo) {
  const nlohmann::json got = report_on(".333,.333,.333\n.333,.333,.333\n.333,.333,.333\n");
  EXPECT_NEAR(got["stationary"][0], 1.0 / 3, 1e-15);
  EXPECT_EQ(got["warnings"].size(), 1);
}

TEST_F(ChainCommand, NamesTheCauseOfBadInput) {
  EXPECT_THAT(refusal_of("0.9,0.1\n0.3,0.6\n"), HasSubstr("m.csv, line 2: the row sums to 0.9, not 1"));
  EXPECT_THAT(refusal_of("1.1,-0.1\n0.3,0.7\n"), HasSubstr("line 1: \"-0.1\" is not a probability"));
  EXPECT_THAT(refusal_of("0.9,0.1\n0.3,much\n"), HasSubstr("line 2"));
  EXPECT_THAT(refusal_of("0.9,0.1\n0.3,0.7\n0.5,0.5\n"), HasSubstr("square"));
  EXPECT_THAT(refusal_of(",a,b\na,0.9,0.1\nc,0.3,0.7\n"), HasSubstr("line 3: the row is named \"c\""));
  EXPECT_THAT(refusal_of("a,a\n0.9,0.1\n0.3,0.7\n"), HasSubstr("two states are named"));
  EXPECT_THAT(refusal_of(""), HasSubstr("empty"));
  shell.write("wide.uai", "MARKOV 11 2 2 2 2 2 2 2 2 2 2 2 0");
  EXPECT_THAT(shell.refusal("mrf chain wide.uai"), HasSubstr("wide.uai: the model is too large"));
  EXPECT_THAT(shell.refusal("mrf chain weather.csv --distance 0", 2), HasSubstr("--distance"));
}

}  // namespace
}  // namespace mrf::test
