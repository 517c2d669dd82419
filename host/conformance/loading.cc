#include "host/conformance/loading.h"

#include <dlfcn.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "host/conformance/violation.h"
#include "host/options/option_text.h"
#include "mrf/plugin/error.hpp"

namespace mrf::conformance {
namespace {

// A given value as a user would have typed it. The text lasts as long as the process.
const char* typed(const mrf_option& option, double number) {
  static std::mutex mutex;
  static std::set<std::string> texts;
  const std::vector<std::string> choices = options::choices_of(option);
  const std::scoped_lock lock(mutex);
  return texts.insert(choices.empty() ? fmt::format("{}", number) : choices.at(static_cast<size_t>(number)))
      .first->c_str();
}

}  // namespace

const mrf_plugin& open_plugin(const std::filesystem::path& file) {
  void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Violation(dlerror());
  const auto entry = reinterpret_cast<decltype(&mrf_plugin_entry)>(dlsym(library, "mrf_plugin_entry"));
  require(entry != nullptr, "it does not export mrf_plugin_entry");
  require(entry() != nullptr, "mrf_plugin_entry returns NULL");
  return *entry();
}

bool is_identifier(const char* text) {
  const std::string_view name = text != nullptr ? text : "";
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; };
  return !name.empty() && std::all_of(name.begin(), name.end(), allowed);
}

std::vector<const mrf_option*> declared_options(const mrf_plugin& plugin) {
  std::vector<const mrf_option*> options;
  while (const mrf_option* option = plugin.option != nullptr ? plugin.option(options.size()) : nullptr) {
    options.push_back(option);
    require(options.size() <= 1000, "`option` never returns NULL");
  }
  return options;
}

const mrf_plugin& with_defaults(const mrf_plugin& plugin, const std::map<std::string, std::string>& texts) {
  if (texts.empty()) return plugin;
  static std::vector<mrf_option> changed;
  for (const mrf_option* option : declared_options(plugin)) changed.push_back(read_sized(option));
  for (const auto& [name, text] : texts) {
    const auto option = std::ranges::find(changed, name, &mrf_option::name);
    require(option != changed.end(), "--set names the option `{}`, which it does not have", name);
    option->default_value = text.c_str();
  }
  static mrf_plugin copy = read_sized(&plugin);
  copy.option = [](uint32_t index) -> const mrf_option* { return index < changed.size() ? &changed[index] : nullptr; };
  return copy;
}

double default_number(const mrf_option& option) {
  try {
    return option.default_value != nullptr ? options::parse(option, option.default_value) : 0;
  } catch (const Error&) {
    throw Violation(fmt::format("the default of `{}` is \"{}\", which is not one of its values", option.name,
                                option.default_value));
  }
}

std::vector<mrf_value> option_values(const mrf_plugin& plugin, const std::map<std::string, double>& given) {
  std::vector<mrf_value> values;
  size_t used = 0;
  for (const mrf_option* option : declared_options(plugin)) {
    if (const auto found = given.find(option->name); found != given.end()) {
      values.push_back({typed(*option, found->second), found->second});
      ++used;
    } else {
      values.push_back({option->default_value, default_number(*option)});
    }
  }
  if (used != given.size()) throw std::logic_error("a given option is unknown");
  return values;
}

}  // namespace mrf::conformance
