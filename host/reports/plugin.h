// A plugin and its options.
#pragma once

#include "host/reports/writer.h"
#include "mrf/host.hpp"

namespace mrf::reports {

// Among "backend" and "trainer".
Names roles_of(const PluginInfo& plugin);

// "flag", "integer", "real", "choice" or "text"; or "unknown" for the type of a later release.
const char* type_name(const mrf_option& option);

inline bool is_numeric(const mrf_option& option) {
  return option.type == MRF_OPTION_INTEGER || option.type == MRF_OPTION_REAL;
}

// An option's help and choices may be NULL.
inline std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

void write_plugin(const PluginInfo& plugin, Writer& out);

}  // namespace mrf::reports
