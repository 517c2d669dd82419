#include "host/cli/flags/arguments.h"

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "host/cli/output/text.h"

namespace mrf::cli {
namespace {

std::string help_of(const Flag& flag) {
  std::string help = flag.help;
  const char* joiner = "; needs ";
  for (const Prerequisite& need : flag.needs) help += std::exchange(joiner, ", and ") + need.text;
  return help;
}

CLI::Option* declare(CLI::App& app, const Flag& flag) {
  const bool named = flag.names.starts_with('-');
  const std::string help = help_of(flag);
  if (named && flag.placeholder.empty()) {
    return app.add_flag(flag.names, help)->disable_flag_override()->group(flag.group);
  }
  CLI::Option* option = app.add_option(flag.names, CLI::callback_t(), help)->group(flag.group);
  option->option_text(flag.placeholder + (named && flag.is_required ? " (required)" : " "));
  if (!named && flag.repeats) option->expected(1, -1)->allow_extra_args();
  return option->required(flag.is_required)->take_all();
}

void hand_over(const CLI::Option& option, const Flag& flag) {
  const std::span<const std::string> values = option.results();
  try {
    for (const std::string& value : flag.repeats || values.empty() ? values : values.last(1)) flag.take(value);
  } catch (const UsageError& error) {
    throw UsageError(option.get_name() + ": " + error.what());
  }
}

void check_needs(const CLI::Option& option, const Flag& flag) {
  for (const Prerequisite& need : flag.needs) {
    if (option.count() > 0 && !need.is_met()) throw UsageError(option.get_name() + " needs " + need.text);
  }
}

// Neither need exist. A device, such as /dev/null, is never written over.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second) {
  std::error_code unreadable;
  const auto place = [&](const std::filesystem::path& path) { return weakly_canonical("." / path, unreadable); };
  return first != "-" && !is_other(first, unreadable) && !place(first).empty() && place(first) == place(second);
}

void check_files(const std::vector<const CLI::Option*>& options, const Flags& flags) {
  for (size_t written = 0; written < flags.size(); ++written) {
    if (flags[written].file_use != FileUse::kWritten || options[written]->empty()) continue;
    const std::string& path = options[written]->results().back();
    for (size_t other = 0; other < flags.size(); ++other) {
      if (other == written || flags[other].file_use == FileUse::kUnguarded) continue;
      for (const std::string& taken : options[other]->results()) {
        if (is_same_file(path, taken)) throw UsageError(path + " is named twice, and would be written over");
      }
    }
  }
}

std::string examples_text(std::string_view examples) {
  std::string text = "Examples:";
  for (const std::string& line : split(examples, '\n')) text += "\n  " + line;
  return text;
}

}  // namespace

std::optional<std::string> parse_arguments(const CommandInfo& command, const Flags& flags,
                                           std::span<const std::string> words) {
  CLI::App app(std::string(command.summary) + ".\n", "mrf " + std::string(command.name));
  app.set_help_flag("-h,--help", "Print this help")->group("Flags");
  app.footer(examples_text(command.examples));
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("Positionals", "Arguments");
  app.get_formatter()->label("OPTIONS", "FLAGS");
  std::vector<const CLI::Option*> options;
  for (const Flag& flag : flags) options.push_back(declare(app, flag));

  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return boost::replace_all_copy(app.help(), "\n\n\n", "\n\n");
  } catch (const CLI::ExtrasError&) {
    const std::string extra = app.remaining().front();
    throw UsageError((extra.starts_with('-') ? "unknown flag \"" : "unexpected argument \"") + extra + '"');
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (size_t index = 0; index < flags.size(); ++index) hand_over(*options[index], flags[index]);
  for (size_t index = 0; index < flags.size(); ++index) check_needs(*options[index], flags[index]);
  check_files(options, flags);
  return std::nullopt;
}

}  // namespace mrf::cli
