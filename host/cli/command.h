// A command is one file in commands/, which registers itself:
//
//   class Greet : public Command {
//     Flags flags() override { return {positional("NAME", "Whom to greet", name_)}; }
//     void run(Output& out) override { out.print("Hello, {}\n", name_); }
//     std::string name_;
//   };
//   const Registration<Greet> kGreet({"greet", "Greet someone", "mrf greet world"});
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "host/cli/flags/flag.h"
#include "host/cli/output/output.h"

namespace mrf::cli {

class Command {
 public:
  virtual ~Command() = default;

  virtual Flags flags() = 0;

  // A UsageError gives status 2, and any other exception status 1. To fail after a report, flush it first.
  virtual void run(Output& out) = 0;
};

struct CommandInfo {
  std::string_view name;      // Two words put it in a group: "plugin list".
  std::string_view summary;   // One line. Without one, the command is not listed.
  std::string_view examples;  // A line each.
  std::unique_ptr<Command> (*make)() = nullptr;
};

inline std::vector<CommandInfo>& commands() {
  static std::vector<CommandInfo> all;
  return all;
}

template <class T>
struct Registration {
  explicit Registration(CommandInfo info) {
    info.make = []() -> std::unique_ptr<Command> { return std::make_unique<T>(); };
    commands().push_back(info);
  }
};

}  // namespace mrf::cli
