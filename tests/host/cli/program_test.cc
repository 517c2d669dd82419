// What all commands have in common: usage, exit statuses and the ways to be stopped.
#include <gmock/gmock.h>

#include "tests/host/cli/help_examples.h"

namespace mrf::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Program, EveryCommandHasExamplesThatRun) {
  const Shell shell;
  make_example_files(shell);
  const std::vector<HelpExamples> all = help_examples(shell);
  EXPECT_EQ(all.size(), 18);
  for (const auto& [command, lines] : all) {
    EXPECT_FALSE(lines.empty()) << command;
    for (const std::string& line : lines) {
      EXPECT_THAT(line, StartsWith("mrf " + command));
      const std::string files = "ls -l --full-time";
      const std::string before = shell.output(files);
      const std::string printed = shell.output(line + (command == "plugin check" ? " --rule options" : ""));
      EXPECT_TRUE(!printed.empty() || shell.output(files) != before) << line << " neither prints nor writes a file";
    }
  }
}

TEST(Program, EveryCommandThatReadsAModelTakesTheSharedFlags) {
  const Shell shell;
  make_example_files(shell);
  for (const auto& [command, lines] : help_examples(shell)) {
    if (command.starts_with("plugin")) continue;
    shell.output(lines.front() + " --backend auto --seed 1 --threads 1 --time-limit 600 --memory-limit 1G");
  }
}

TEST(Program, TheManualNamesEveryCommand) {
  const Shell shell;
  const std::string page = shell.output("cat '" MRF_SOURCE_DIR "/docs/commands.md'");
  for (const HelpExamples& examples : help_examples(shell))
    EXPECT_THAT(page, HasSubstr("[`" + examples.command + "`]("));
}

TEST(Program, HelpAndVersion) {
  const Shell shell;
  EXPECT_EQ(shell.output("mrf help infer"), shell.output("mrf infer -h"));
  EXPECT_THAT(shell.output("mrf plugin --help"), HasSubstr("plugin list"));
  EXPECT_THAT(shell.output("mrf --version"), testing::MatchesRegex("mrf [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Program, WrongUsageIsStatusTwoAndSaysWhy) {
  const Shell shell;
  const std::pair<std::string, std::string> cases[] = {
      {"", "a command is needed"},
      {"infr", "unknown command \"infr\"; the commands are"},
      {"plugin", "plugin list"},
      {"infer", "MODEL is required"},
      {"infer rain.json --obsreve A=1", "unknown flag \"--obsreve\"; see `mrf infer --help`"},
      {"infer rain.json extra", "unexpected argument \"extra\""},
      {"infer rain.json --observe Wet", "--observe: expected VARIABLE=STATE"},
      {"infer rain.json --task best", "one of mar, pr, map, mmap"},
      {"infer rain.json --task mmap", "needs --query"},
      {"infer rain.json --joint Rain,,Wet", "empty name"},
      {"infer rain.json --seed -1", "--seed: expected a whole number"},
      {"infer rain.json --threads 1.5", "--threads: expected a whole number"},
      {"infer rain.json --time-limit nan", "--time-limit: expected a number"},
      {"infer rain.json --time-limit 0", "above 0"},
      {"infer rain.json --memory-limit 5X", "such as 512M"},
      {"sample rain.json -n 0", "from 1"},
      {"describe rain.json --separate Rain", "--from"},
      {"draw rain.json -o rain.jpg", ".dot, .svg or .png"},
      {"infer rain.json --joint '\"Rain,Wet'", "not closed"},
      {"crf train d --input crfsuite --template t -o m.crf", "only with --input columns"},
      {"crf train rooms.jsonl -o -", "need files"},
  };
  for (const auto& [words, message] : cases) EXPECT_THAT(shell.refusal("mrf " + words, 2), HasSubstr(message));
}

TEST(Program, AFlagThatWouldHaveNoEffectIsWrongUsage) {
  const Shell shell;
  const std::pair<std::string, std::string> cases[] = {
      {"infer rain.json --query Rain", "--query needs --task mmap"},
      {"infer rain.json --best 1", "--best needs --task map"},
      {"infer rain.json --format uai --joint Rain", "--joint needs --format text or json"},
      {"infer rain.json --format json --all", "--all needs --format text"},
      {"infer rain.json --task pr --show Rain", "--show needs a task other than pr"},
      {"describe rain.json --given Rain", "--given needs --separate"},
      {"describe rain.json --blanket Rain --observe Wet=no", "--observe needs"},
      {"describe m.crf --blanket Rain", "not a CRF"},
      {"draw rain.json --isolate", "--isolate needs --marginals"},
      {"chain weather.csv --observe A=0", "--observe needs a model"},
      {"chain weather.csv --matrix --distance 0.1", "--distance needs"},
      {"compare rain.json --isolate", "unknown flag"},
      {"fit rows.csv -o m.mrf --checkpoint-seconds 1", "needs --checkpoint"},
      {"crf train rooms.jsonl -o m.crf --structure tree", "--structure needs --targets"},
      {"crf train rooms.jsonl -o m.crf --all-pairs", "--all-pairs needs sequences"},
  };
  for (const auto& [words, message] : cases) EXPECT_THAT(shell.refusal("mrf " + words, 2), HasSubstr(message));
}

TEST(Program, FailureIsStatusOneAndPrintsNoResult) {
  const Shell shell;
  shell.write("never.uai", "MARKOV 1 2 1 1 0 2 1 0");
  const std::pair<std::string, std::string> cases[] = {
      {"infer absent.uai", "absent.uai"},
      {"infer rain.json --observe Snow=yes", "Rain, Wet"},
      {"infer rain.json --observe Rain=maybe", "no, yes"},
      {"infer rain.json --backend junction", "junction_tree"},
      {"infer rain.json --set nonsense=1", "nonsense"},
      {"infer rain.json --plugin absent.so", "absent.so"},
      {"infer rain.json --start Rain=no", "no state for \"Wet\""},
      {"infer never.uai --observe 0=1", "impossible"},
      {"sample never.uai --observe 0=1", "impossible"},
      {"sample absent.uai -o nowhere/rows.csv", "there is no folder nowhere"},
      {"convert absent.uai rain.net", "cannot write rain.net"},
      {"convert rain.json rain.bif", "only Bayesian networks"},
  };
  for (const auto& [words, message] : cases) {
    const Outcome outcome = shell.run("mrf " + words);
    EXPECT_EQ(outcome.status, 1) << words;
    EXPECT_THAT(outcome.err, AllOf(StartsWith("mrf: "), HasSubstr(message)));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(Program, RefusesWhatIsPastACommandsLimit) {
  const Shell shell;
  const auto unjoined = [&](int count) {
    std::string text = "MARKOV " + std::to_string(count);
    while (count-- > 0) text += " 2";
    return shell.write("unjoined.uai", text + " 0").string();
  };
  EXPECT_THAT(shell.refusal("mrf chain " + unjoined(11)), HasSubstr("at most 1024 rows"));
  EXPECT_THAT(shell.refusal("mrf draw -o m.svg " + unjoined(3001)), HasSubstr("the limit is 3,000"));
  EXPECT_THAT(shell.refusal("mrf infer rain.json --threads 1025", 2), HasSubstr("from 1 to 1024"));
}

TEST(Program, ValuesMayBeWrittenInSeveralWays) {
  const Shell shell;
  EXPECT_EQ(shell.output("mrf infer rain.json --format=JSON --memory-limit 1.5gib --seed 1e3 --joint 'Wet, Rain'"),
            shell.output("mrf infer --format text --format json --joint Wet --joint Rain rain.json"));
}

TEST(Program, ClosedPipeIsQuietAndNotASignal) {
  const Outcome outcome = Shell().run("(mrf sample rain.json -n 1e12; echo $? >&2) | head -n 1");
  EXPECT_EQ(outcome.out, "Rain,Wet\n");
  EXPECT_EQ(outcome.err, "1\n");
}

// Opening a pipe for writing waits until the program has opened it for reading, by when it handles signals.
TEST(Program, InterruptWhileReadingLeavesNothing) {
  const Shell shell;
  const std::string script =
      "mkdir out; mkfifo m.uai; mrf sample m.uai -o out/rows.csv & exec 3>m.uai; kill -INT $!; wait $!";
  EXPECT_EQ(shell.refusal(script), "mrf: interrupted\n");
  EXPECT_FALSE(std::filesystem::exists(shell / "out/rows.csv"));
}

TEST(Program, InterruptStopsAJob) {
  const std::string script =
      "mkfifo rows; mrf sample rain.json -n 1e12 >rows & exec 3<rows; read header <&3; kill $!; cat <&3 >/dev/null; "
      "wait $!";
  EXPECT_EQ(Shell().refusal(script), "mrf: interrupted\n");
}

TEST(Program, TimeLimitCoversReadingAndAllBatches) {
  const Shell shell;
  EXPECT_THAT(shell.refusal("mkfifo m.uai; mrf infer m.uai --time-limit 1"), HasSubstr("while reading m.uai"));
  for (const char* reader :
       {"convert m.uai m.mrf", "chain m.uai", "infer rain.json --evidence m.uai", "crf tag m.uai -"}) {
    EXPECT_THAT(shell.refusal(std::string("mrf ") + reader + " --time-limit 0.05"), HasSubstr("time limit of 0.05 s"));
  }
  EXPECT_THAT(shell.refusal("mrf sample rain.json -n 1e12 --time-limit 0.2 >/dev/null"), HasSubstr("time limit"));
}

}  // namespace
}  // namespace mrf::test
