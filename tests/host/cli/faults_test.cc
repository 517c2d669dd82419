// Kills, full disks, closed pipes and memory caps. Nothing is lost, and the end is a status with its cause.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "tests/host/cli/help_examples.h"

namespace mrf::test {
namespace {

using testing::HasSubstr;

class Faults : public testing::Test, protected Shell {
 protected:
  void SetUp() override { make_example_files(*this); }

  // The first example of each command. What `plugin new` makes is removed first, so that it can run again.
  std::vector<std::string> every_command() const {
    std::vector<std::string> lines;
    for (const HelpExamples& examples : help_examples(*this)) {
      const bool checks = examples.command == "plugin check";
      lines.push_back("rm -rf mine; " + examples.lines.front() + (checks ? " --rule options" : ""));
    }
    return lines;
  }

  std::string listing(const std::string& folder) const { return output("ls -A " + folder); }
};

TEST_F(Faults, AKilledRunResumesToTheSameModel) {
  std::mt19937 random(1);
  output("mkdir out");
  for (const std::string job :
       {"mrf fit rows.csv --structure pairs --held-out more.csv --patience 8",
        "mrf fit rows.csv --method stochastic --backend gibbs --max-iterations 25",
        "mrf crf train orders.train.txt --template orders.template --l1 0.1 --tolerance 1e-4"}) {
    const std::string model = job.starts_with("mrf crf") ? "model.crf" : "model.mrf";
    const std::string resumed = job + " -o out/" + model + " --checkpoint out/run --checkpoint-seconds 1e-6 --resume";
    output(job + " -o " + model);
    for (int kills = 0; kills < 6; ++kills) {
      const Outcome outcome = run(fmt::format("timeout -s KILL 0.{:03} {}", 5 + random() % 80, resumed));
      ASSERT_THAT(outcome.status, testing::AnyOf(0, 128 + SIGKILL)) << outcome.err;
      if (exists(*this / ("out/" + model))) {
        EXPECT_TRUE(read("out/" + model) == read(model)) << job;
      }
    }
    for (int again = 0; again < 2; ++again) {  // The second finds the checkpoint of a run that has ended.
      output(resumed);
      EXPECT_TRUE(read("out/" + model) == read(model)) << job;
    }
    EXPECT_EQ(listing("out"), model + "\nrun\n");
    output("rm out/*");
  }
}

// With a limit of 0 not even a message could be written to a file, so it goes through a pipe.
std::string with_full_disk(const std::string& command) {
  return fmt::format("((ulimit -f 0; {}) >/dev/null; echo \"status $?\") 2>&1 | cat", command);
}

TEST_F(Faults, AFullDiskLeavesTheOlderFile) {
  const std::pair<std::string, std::string> jobs[] = {
      {"sample rain.json -n 1e5 -o", "rows.csv"},
      {"sample rain.json -o", "rows.csv.gz"},
      {"convert rain.json", "m.json"},
      {"convert rain.json", "m.mrf"},
      {"convert rain.json", "m.uai"},
      {"convert rain.json", "m.fg.gz"},
      {"draw rain.json -o", "m.dot"},
      {"fit rows.csv -o", "m.json"},
      {"crf train rooms.jsonl -o", "m.crf"},
      {"crf train rooms.jsonl -o /dev/null --plot", "curve.svg"},
      {"crf tag orders.crf orders.test.txt -o", "tagged.txt"},
      {"crf export orders.crf orders.test.txt -o", "m.json"},
  };
  for (const auto& [job, file] : jobs) {
    output("rm -rf out; mkdir out; echo older >out/" + file);
    EXPECT_THAT(output(with_full_disk(fmt::format("mrf {} out/{}", job, file))),
                testing::EndsWith(fmt::format("cannot write out/{}: File too large\nstatus 1\n", file)));
    EXPECT_EQ(read("out/" + file), "older\n");
    EXPECT_EQ(listing("out"), file + '\n');
  }
}

TEST_F(Faults, AFullDiskIsNamedForAPictureAndANewPlugin) {
  output("ln -s /dev/full full.png");
  EXPECT_THAT(refusal("mrf draw rain.json -o full.png"), HasSubstr("cannot write full.png: No space left"));
  EXPECT_THAT(refusal("ulimit -f 2; mrf plugin new mine"), HasSubstr("cannot write mine/plugin.cc"));
  output("mrf plugin new mine");
}

TEST_F(Faults, TrainingGoesOnWhenItsCheckpointCannotBeSaved) {
  const std::string job = "mrf crf train rooms.jsonl -o /dev/null --checkpoint run --resume --format json";
  output(job + " --max-iterations 2");
  const std::string older = read("run");
  EXPECT_THAT(output(with_full_disk(job)), testing::ContainsRegex("cannot write run: File too large.*status 0"));
  EXPECT_TRUE(read("run") == older);
}

TEST_F(Faults, EveryCommandSurvivesAFullOrClosedOutput) {
  output("mkfifo pipe");
  for (const std::string& command : every_command()) {
    if (output(command).empty()) continue;
    EXPECT_THAT(refusal(command + " >/dev/full"), HasSubstr("cannot write standard output: No space left"));
    EXPECT_THAT(refusal(command + " >&-"), HasSubstr("cannot write standard output"));
    // The pipe has lost its only reader before the command starts.
    EXPECT_THAT(refusal("exec 3<>pipe 4>pipe 3<&-; " + command + " >&4"), testing::Not(HasSubstr("standard output")));
  }
}

TEST_F(Faults, AWarningNeverLandsInAFile) {
  write("stuck.uai", "MARKOV 2 2 2 1 2 0 1 4 1 0 0 1");
  const std::string job = "mrf sample stuck.uai --backend gibbs --set plain=true --set sweeps=100";
  const Outcome warned = run(job);
  ASSERT_THAT(warned.err, HasSubstr("warning"));
  output(job + " -o quiet.csv 2>&-");
  EXPECT_EQ(read("quiet.csv"), warned.out);
}

TEST_F(Faults, AnOutputHoldsWhatItsNameSays) {
  EXPECT_THAT(refusal("mrf sample students.json -o out.json", 2), HasSubstr("would hold rows"));
  EXPECT_THAT(refusal("mrf crf train rows.csv --targets A -o out.mrf", 2), HasSubstr("would hold a CRF"));
  EXPECT_EQ(run("mrf sample students.json -o out.tsv").status, 0);
  EXPECT_THAT(read("out.tsv"), testing::StartsWith("A\tB\tC\tD\n"));
}

TEST_F(Faults, NoResultIsWrittenOverAnInput) {
  const std::string rows = read("rows.csv");
  for (const char* job : {"fit rows.csv -o m.mrf --plot ./rows.csv", "fit more.csv -o m.mrf --checkpoint m.mrf",
                          "fit more.csv -o m.mrf --held-out rows.csv --checkpoint rows.csv",
                          "crf train rows.csv --targets A -o rows.csv", "sample rows.csv -o rows.csv",
                          "sample m.mrf --evidence rows.csv -o rows.csv", "crf tag m.crf rows.csv -o rows.csv",
                          "crf tag rows.csv more.csv -o rows.csv", "crf train more.csv --template rows.csv -o rows.csv",
                          "draw rows.csv --format dot -o rows.csv", "crf export m.crf rows.csv -o rows.csv"}) {
    EXPECT_THAT(refusal(std::string("mrf ") + job, 2), HasSubstr("is named twice"));
  }
  EXPECT_EQ(read("rows.csv"), rows);
}

#ifndef MRF_SANITIZED  // A sanitizer reserves terabytes.

// From the least in which the program loads, through those in which a plugin or a thread does not fit.
TEST_F(Faults, EveryCommandEndsWithAStatusUnderAMemoryCap) {
  const auto capped = [&](int mebibytes, const std::string& command) {
    return run(fmt::format("ulimit -c 0; ulimit -t 10; ulimit -v {}; {}", mebibytes << 10, command));
  };
  int least = 8;
  while (capped(least, "mrf --version").status != 0) ASSERT_LT(++least, 200);
  std::vector<std::string> commands = every_command();
  commands.emplace_back("mrf fit rows.csv --method stochastic --backend gibbs --max-iterations 2 -o m.mrf --threads 2");
  for (const std::string& command : commands) {
    for (const int more : {1, 3, 5, 7, 10, 14}) {
      const Outcome outcome = capped(least + more, command);
      if (outcome.status == 0) continue;
      EXPECT_EQ(outcome.status, 1) << command << " in " << least + more << " MiB";
      EXPECT_THAT(outcome.err, testing::ContainsRegex("memory|failed to map|Resource temporarily unavailable"))
          << command;
    }
  }
}

#endif

}  // namespace
}  // namespace mrf::test
