#include "host/reports/plugin.h"

#include <array>

namespace mrf::reports {
namespace {

void write_choices(std::string_view choices, Writer& out) {
  for (size_t bar = 0; bar != choices.npos; choices.remove_prefix(bar + 1)) {
    bar = choices.find('|');
    out.value(choices.substr(0, bar));
  }
}

void write_option(const mrf_option& option, Writer& out) {
  out.member("name", option.name);
  out.member("type", type_name(option));
  out.member("help", or_empty(option.help));
  if (option.default_value != nullptr) out.member("default", option.default_value);
  if (option.type == MRF_OPTION_CHOICE) out.key("choices").array([&] { write_choices(or_empty(option.choices), out); });
  if (is_numeric(option)) {
    out.member("minimum", option.minimum);
    out.member("maximum", option.maximum);
  }
}

}  // namespace

Names roles_of(const PluginInfo& plugin) {
  Names roles;
  if (plugin.provides(MRF_INFERENCE_ID)) roles.emplace_back("backend");
  if (plugin.provides(MRF_TRAINING_ID)) roles.emplace_back("trainer");
  return roles;
}

const char* type_name(const mrf_option& option) {
  constexpr std::array kNames = {"flag", "integer", "real", "choice", "text"};
  return static_cast<size_t>(option.type) < kNames.size() ? kNames[option.type] : "unknown";
}

void write_plugin(const PluginInfo& plugin, Writer& out) {
  out.member("name", plugin.name());
  out.member("version", plugin.version());
  out.member("summary", plugin.summary());
  out.key("path").path(plugin.path().native());
  out.key("roles").values(roles_of(plugin));
  out.key("options").array([&] {
    for (const mrf_option& option : plugin.options()) out.object([&] { write_option(option, out); });
  });
}

}  // namespace mrf::reports
