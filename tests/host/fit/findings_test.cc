// Findings, alignments and Bayesian networks through the command.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

nlohmann::json report_of(const Shell& shell, const std::string& command) {
  return nlohmann::json::parse(shell.output(command + " --format json"));
}

TEST(Findings, SelectionReportsItsPathItsErrorsAndItsFrequencies) {
  const Shell shell;
  shell.output("mrf sample survey.json -n 5000 -o rows.csv");
  const std::string fit = "mrf fit rows.csv --select ebic --standard-errors --bootstrap 10 -o m.json --plot ";
  const auto report = report_of(shell, fit + "path.svg");
  EXPECT_EQ(report["factors"], report_of(shell, "mrf describe survey.json")["factors"]);
  EXPECT_EQ(report["standard_errors"].size(), report["named_weights"].size());
  EXPECT_EQ(report["edge_frequencies"][0][1], 1);
  EXPECT_THAT(shell.read("path.svg"), HasSubstr("Criterion"));
  EXPECT_THAT(shell.output(fit + "path.csv"), AllOf(HasSubstr("95% interval"), HasSubstr("in 10 resamples")));
  EXPECT_EQ(std::ranges::count(shell.read("path.csv"), '\n'), report["path"].size() + 1);
  EXPECT_NEAR(report_of(shell, "mrf describe m.json --couplings")["couplings"][1][0],
              report["named_weights"]["stress=yes:worry=yes"], 1e-12);
  EXPECT_THAT(shell.output("mrf describe m.json --couplings --format csv"), testing::StartsWith(",stress,worry,"));
  EXPECT_THAT(shell.output("mrf draw m.json"),
              AllOf(HasSubstr(R"("#0072b2"])"), HasSubstr(R"("#d55e00", style=dashed)")));
}

TEST(Findings, FlagsThatWouldDoNothingAreRefused) {
  const Shell shell;
  for (const char* flags :
       {"--gamma 1", "--select cv --gamma 1", "--bootstrap 5", "--select ebic --structure tree", "--pseudo-count 1"}) {
    EXPECT_THAT(shell.refusal(std::string("mrf fit days.csv -o m.json ") + flags, 2), HasSubstr("--")) << flags;
  }
  EXPECT_THAT(shell.refusal("mrf fit absent.csv -o m.bif"), HasSubstr("only Bayesian networks"));
}

TEST(Findings, ReweightingCountsTheRowsOfTheFile) {
  const Shell shell;
  shell.write("family.fasta", ">a\nMKLVE\n>b\nMKLVE\n>c\nMKLVD\n>=d\nWWLVD\n");
  shell.write("family.csv", "1,2,3,4,5,n\nM,K,L,V,E,5\nM,K,L,V,E,1\nM,K,L,V,D,3\nW,W,L,V,D,2\n");
  EXPECT_NEAR(report_of(shell, "mrf fit family.csv --reweight 0.8 --weight-column n -o m.json")["row_weight"], 5,
              1e-12);
  EXPECT_NEAR(report_of(shell, "mrf fit family.fasta --reweight 0.8 -o m.json")["row_weight"], 2, 1e-12);
  EXPECT_THAT(shell.output("mrf score m.json family.fasta --measure"),
              AllOf(testing::StartsWith("row,name,log_measure,rank\n1,a,"), HasSubstr("4,'=d,")));
  shell.write("short.fasta", ">a\nMKLV\n");
  EXPECT_THAT(shell.refusal("mrf score m.json short.fasta --measure"), HasSubstr("named 1 to 4"));
}

TEST(Findings, ABayesianNetworkStaysOne) {
  const Shell shell;
  shell.output("mrf sample lawn.bif -n 1000 -o rows.csv");
  const auto report = report_of(shell, "mrf fit rows.csv --structure lawn.bif --pseudo-count 1 -o m.xml");
  EXPECT_EQ(report["method"], "counting");
  shell.output("mrf convert m.xml m.uai");
  EXPECT_NEAR(report_of(shell, "mrf infer m.uai --task pr")["log_z"], 0, 1e-12);
  EXPECT_THAT(shell.output("mrf draw m.uai"),
              AllOf(HasSubstr("v1 -> v3"), HasSubstr("v2 -> v3"), Not(HasSubstr("v1 -> v2"))));
  EXPECT_EQ(report_of(shell, "mrf fit rows.csv --structure lawn.bif --undirected -o m.json")["directed"], false);
}

}  // namespace
}  // namespace mrf::test
