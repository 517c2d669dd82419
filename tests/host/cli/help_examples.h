// The examples in each command's --help, so that a test of all commands also covers the next one.
#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "tests/support/program.h"

namespace mrf::test {

struct HelpExamples {
  std::string command;
  std::vector<std::string> lines;
};

// Those that start with two spaces, up to the next two.
inline std::vector<std::string> indented_items(const std::string& text) {
  std::vector<std::string> items;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  ")) items.push_back(line.substr(2, line.find("  ", 2) - 2));
  }
  return items;
}

inline std::vector<HelpExamples> help_examples(const Shell& shell) {
  std::vector<HelpExamples> all;
  for (const std::string& command : indented_items(shell.output("mrf --help"))) {
    const std::string help = shell.output("mrf " + command + " --help");
    all.push_back({command, indented_items(help.substr(help.find("\nExamples:\n")))});
  }
  return all;
}

// What they use beyond docs/examples.
inline void make_example_files(const Shell& shell) {
  shell.output(
      "mrf sample students.json -n 300 -o rows.csv && mrf sample students.json -n 100 --seed 1 -o more.csv && "
      "mrf crf train orders.train.txt --template orders.template -o orders.crf && "
      "cp '" MRF_PLUGIN_DIR "/enumeration.so' mine.so");
}

}  // namespace mrf::test
