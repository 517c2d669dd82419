// A plugin as it describes itself, with no host in between.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "mrf/plugin.h"

namespace mrf::conformance {

// Throws the loader's own reason.
const mrf_plugin& open_plugin(const std::filesystem::path& file);

// Whether it may name a plugin or an option: letters, digits, '_' and '-'.
bool is_identifier(const char* text);

std::vector<const mrf_option*> declared_options(const mrf_plugin& plugin);

// The plugin, with other defaults for some options. The result is in static storage, so a process calls this once.
const mrf_plugin& with_defaults(const mrf_plugin& plugin, const std::map<std::string, std::string>& texts);

// Throws unless the default is one of the option's values.
double default_number(const mrf_option& option);

// A value for each declared option: the given one, or its default.
std::vector<mrf_value> option_values(const mrf_plugin& plugin, const std::map<std::string, double>& given);

}  // namespace mrf::conformance
