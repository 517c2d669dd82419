// Gives a command's flags their values.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "host/cli/command.h"

namespace mrf::cli {

// Returns the help, if that is what the words ask for. Wrong usage is a UsageError.
std::optional<std::string> parse_arguments(const CommandInfo& command, const Flags& flags,
                                           std::span<const std::string> words);

}  // namespace mrf::cli
