// Runs the commands that the README and the manual show. Each page has a fresh folder, which has the examples both as
// docs/examples and at its top.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <vector>

#include "tests/support/program.h"

namespace mrf::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> pages() {
  std::vector<fs::path> found = {MRF_SOURCE_DIR "/README.md"};
  for (const auto& entry : fs::directory_iterator(MRF_SOURCE_DIR "/docs")) {
    if (entry.path().extension() == ".md") found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

struct Example {
  std::string command;
  std::vector<std::string> shown = {};  // Lines of its output, in order. There may be others between them.

  bool operator==(const Example&) const = default;
};

// The lines that start with "mrf " or "$ mrf " in `sh` and `console` blocks. A backslash continues a line.
std::vector<Example> examples_on(std::istream&& page) {
  std::vector<Example> examples;
  std::string fence;
  bool is_output = false;
  for (std::string line; std::getline(page, line);) {
    line.erase(0, line.find_first_not_of(' '));
    if (line.starts_with("```")) fence = line;
    if (line.starts_with("```") || line.starts_with("$ ")) is_output = false;
    if (is_output && line != "..." && !line.empty()) examples.back().shown.push_back(line);
    if (line.starts_with("$ ")) line.erase(0, 2);
    if ((fence != "```sh" && fence != "```console") || !line.starts_with("mrf ")) continue;
    for (std::string more; line.ends_with('\\') && std::getline(page, more);) line += '\n' + more;
    examples.push_back({line});
    is_output = fence == "```console";
  }
  return examples;
}

// But for spaces, and for the digits that another compiler may change.
bool reads_the_same(const std::string& shown, const std::string& printed) {
  static const std::regex kWord(R"(-?\d+(\.\d+)?(e-?\d+)?|[^\s\d])");
  const auto agree = [](const std::smatch& first, const std::smatch& second) {
    if (!first[1].matched && !first[2].matched) return first.str() == second.str();
    return std::abs(std::atof(first.str().c_str()) - std::atof(second.str().c_str())) < 1e-4;
  };
  using Words = std::sregex_iterator;
  return std::equal(Words(shown.begin(), shown.end(), kWord), {}, Words(printed.begin(), printed.end(), kWord), {},
                    agree);
}

TEST(Docs, ExamplesAreFoundInShellBlocksAlone) {
  const char* page =
      "mrf a\n```sh\nmrf b \\\n c\nls\n```\n```text\nmrf d\n```\n```console\n$ mrf e\n...\nmrf: no\n```\n";
  EXPECT_EQ(examples_on(std::istringstream(page)), (std::vector<Example>{{"mrf b \\\n c"}, {"mrf e", {"mrf: no"}}}));
}

TEST(Docs, LinesAreComparedByTheirWordsAndNumbers) {
  EXPECT_TRUE(reads_the_same("no  0.333333", "no 0.333334"));
  for (const char* other : {"no 0.334", "yes 0.333333", "no 0.333333 1"})
    EXPECT_FALSE(reads_the_same("no 0.333333", other));
}

class Page : public testing::TestWithParam<fs::path> {};

TEST_P(Page, CommandsPrintWhatIsShown) {
  const Shell shell;
  fs::create_directory(shell / "docs");
  fs::copy(MRF_SOURCE_DIR "/docs/examples", shell / "docs/examples", fs::copy_options::recursive);
  for (const auto& [command, shown] : examples_on(std::ifstream(GetParam()))) {
    const Outcome outcome = shell.run(command);
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
    std::istringstream printed(outcome.err + outcome.out);
    for (const std::string& expected : shown) {
      std::string line;
      while (std::getline(printed, line) && !reads_the_same(expected, line)) continue;
      ASSERT_TRUE(printed) << command << "\ndoes not print\n" << expected << "\nbut\n" << printed.str();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Docs, Page, testing::ValuesIn(pages()), [](const auto& page) {
  std::string name = page.param.stem();
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
});

}  // namespace
}  // namespace mrf::test
