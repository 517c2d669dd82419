#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class CrfCommands : public testing::Test, protected Shell {
 protected:
  std::string train(const std::string& arguments) const { return output("mrf crf train -o m.crf " + arguments); }
  std::string refused(const std::string& arguments) const { return refusal("mrf crf train -o m.crf " + arguments); }

  // The line of the report that gives it.
  std::string objective(const std::string& arguments) const { return train(arguments + " | grep objective"); }
};

TEST_F(CrfCommands, ATemplateExpandsAsItsAttributesAreWrittenOut) {
  write("t", "# comment\r\nU1:%x[-1,0]/%x[2,0]\r\n\r\nB\r\n");
  write("columns", "\xef\xbb\xbf# A\r\na:b\t B \r\n\r\n\r\nc\\ A");
  write("items", "A\tU1\\:_B-1/_B+1\nB\tU1\\:#/_B+2:1.0\n\nA\tU1\\:_B-1/_B+2\n");
  const std::string written_out = objective("items --input crfsuite");
  EXPECT_EQ(objective("columns --template t"), written_out);
  EXPECT_THAT(output("mrf describe m.crf"), HasSubstr("U1:#/_B+2"));
  EXPECT_EQ(output("printf '#\\nx\\n' | mrf crf tag m.crf -"), "#\tA\nx\tB\n\n");
}

TEST_F(CrfCommands, AWeightCountsASequenceAgain) {
  write("twice", "A\tx\nB\ty\n\nA\tx\nB\ty\n\nB\tx\n");
  write("weighed", "@weight:2\nA\tx\nB\ty\n\nB\tx\n");
  EXPECT_EQ(objective("twice --input crfsuite --tolerance 1e-13"),
            objective("weighed --input crfsuite --tolerance 1e-13"));
}

TEST_F(CrfCommands, TaggingSaysOnceThatItIsApproximate) {
  const auto clique = [](int size) {
    std::string nodes;
    std::string edges;
    for (int node = 0; node < size; ++node) {
      nodes += R"(,{"features": {"f": 1}, "label": )" + std::to_string(node % 2) + "}";
      for (int other = 0; other < node; ++other)
        edges += ",[" + std::to_string(other) + "," + std::to_string(node) + "]";
    }
    return R"({"nodes": [)" + nodes.substr(1) + R"(], "edges": [)" + edges.substr(1) + "]}\n";
  };
  write("narrow.jsonl", clique(3));
  write("wide.jsonl", clique(40) + clique(41) + clique(42));
  train("narrow.jsonl");
  EXPECT_EQ(output("mrf crf tag m.crf wide.jsonl --memory-limit 16M 2>&1 | grep -c approximate"), "1\n");
}

// The label flips at "flip", which no fixed table of transitions can say.
TEST_F(CrfCommands, TransitionsMayDependOnTheInput) {
  write("t", "U:%x[0,0]\nB:%x[0,0]\n");
  write("d", "go A\nflip B\nkeep B\nflip A\nkeep A\n");
  train("d --template t --l2 0.01");
  EXPECT_EQ(output("printf 'go\\nkeep\\nflip\\nflip\\n' | mrf crf tag m.crf - | cut -f2"), "A\nA\nB\nA\n\n");
}

TEST_F(CrfCommands, TheModelIsTheSameOnAnyNumberOfThreads) {
  train("orders.train.txt --template orders.template --threads 1");
  const std::string one = read("m.crf");
  train("orders.train.txt --template orders.template --threads 3");
  EXPECT_EQ(read("m.crf"), one);
}

TEST_F(CrfCommands, ASentenceMayBeVeryLong) {
  write("t", "U:%x[0,0]\nB\n");
  output("yes 'a A\nb B' | head -100000 > long");
  train("long --template t --max-iterations 5");
  EXPECT_THAT(output("mrf crf eval m.crf long"), HasSubstr("1.0000 of 100,000 labels"));
}

TEST_F(CrfCommands, TablesMatchColumnsByName) {
  EXPECT_THAT(train("picnics.csv --targets drink,pudding --l2 0.1 --format json"), HasSubstr("\"weights\": 39"));
  write("new.csv", "place;warmth\nbeach;1,5\nmoon;?\nhills;-3\n");
  EXPECT_EQ(output("mrf crf tag m.crf new.csv | sed 3d"), "drink,pudding\nlemonade,sorbet\ncocoa,cake\n");
}

TEST_F(CrfCommands, LikelySlipsInATableAreWarnedOf) {
  write("d.csv", "size,y\n1,yes\n(2),no\n3,Yes\n");
  EXPECT_THAT(run("mrf crf train d.csv --targets y -o m.crf").err,
              AllOf(HasSubstr("line 3"), HasSubstr(R"("yes" and "Yes")")));
}

TEST_F(CrfCommands, EdgesOfAGraphCarryLabels) {
  train("rooms.jsonl --l2 0.01");
  EXPECT_THAT(output("mrf crf tag m.crf rooms.jsonl"),
              AllOf(HasSubstr(R"(["warm", "warm", "cold"])"), HasSubstr(R"(["cold", "cold", "warm"])")));
}

TEST_F(CrfCommands, BadInputNamesItsFileAndLine) {
  const auto expect = [&](const std::string& name, const std::string& text, const std::string& flags,
                          const std::string& message) {
    write(name, text);
    EXPECT_THAT(refused(name + ' ' + flags), HasSubstr(message));
  };
  const std::string columns = "--template orders.template";
  expect("d", "a b X\n\nc Y\n", columns, "d, line 3: it has 2 columns, but line 1 has 3");
  expect("d", "a X\n", columns, "orders.template, line 5: it names column 1");
  expect("d", "a b X\n\xe9 b Y\n", columns, "d, line 2: this is not UTF-8");
  expect("d", "\n\n", columns, "d: it has no examples");
  expect("d", "a b ?\n", columns, "d: it has no labels");
  expect("d", "A\tx\nB\tat:noon\n", "--input crfsuite", "d, line 2: in \"at:noon\"");
  expect("d", "A x y\n", "--input crfsuite", "d, line 1: it has no tabs");
  expect("d.jsonl", R"({"nodes": [{"label": 1}], "edges": [[0, 1]]})", "", "d.jsonl, line 1: an edge names node 1");
  expect("d.jsonl", R"({"nodes": [{"label": 1}], "edges": [[0, 0]]})", "", "d.jsonl, line 1: edge 0 joins node 0");
  expect("d.jsonl", "\n{\"nodes\": [", "", "d.jsonl, line 2: it is not JSON");
  write("t", "U:%x[0,0]\nU:%x[0]\n");
  expect("d", "a X\n", "--template t", "t, line 2: expected a macro");
  write("t", "U0:x[0,0]\n");
  expect("d", "a X\n", "--template t", "t, line 1: a macro starts with %");
  EXPECT_FALSE(std::filesystem::exists(*this / "m.crf"));
}

}  // namespace
}  // namespace mrf::test
