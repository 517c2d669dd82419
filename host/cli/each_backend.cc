#include "host/cli/each_backend.h"
#include "host/cli/interrupts.h"

#include <algorithm>

namespace mrf::cli {
namespace {

bool has_option(const PluginInfo& plugin, const std::string& key) {
  const std::vector<mrf_option> options = plugin.options();
  return std::any_of(options.begin(), options.end(), [&](const mrf_option& option) {
    return key == option.name || key == std::string(plugin.name()) + '.' + option.name;
  });
}

}  // namespace

std::vector<BackendOptions> options_by_backend(const Host& host, const Model& model, const BackendOptions& options,
                                               const Names& names) {
  for (const std::string& name : names) host.open(model, name);
  host.open(model, {.name = names.size() == 1 ? names[0] : "auto", .settings = options.settings});

  const auto is_named = [&](std::string_view name) { return std::count(names.begin(), names.end(), name) > 0; };
  std::vector<BackendOptions> each;
  for (const PluginInfo& plugin : host.plugins()) {
    if (!plugin.provides(MRF_INFERENCE_ID) || !(is_named("auto") || is_named(plugin.name()))) continue;
    BackendOptions& own = each.emplace_back(options);
    own.name = plugin.name();
    std::erase_if(own.settings, [&](const Setting& setting) { return !has_option(plugin, setting.key); });
  }
  return each;
}

std::string refusal_of(const std::string& backend, const Error& error) {
  const std::string message = with_given_limit(error);
  return message.starts_with(backend + ": ") ? message.substr(backend.size() + 2) : message;
}

}  // namespace mrf::cli
