// What a plugin says of itself.
#include <algorithm>
#include <set>

#include "host/conformance/check/rule.h"
#include "host/conformance/loading.h"
#include "host/conformance/violation.h"
#include "host/options/option_text.h"
#include "mrf/plugin/sized.hpp"

namespace mrf::conformance {
namespace {

// Each must reach the last field that it had when it was first published.
bool sizes_are_set(const mrf_plugin& plugin, const Trial& /*trial*/) {
  const auto require_size = [](bool enough, const char* name, const auto* value) {
    require(enough && value->size <= 4096, "the `size` of its {} is {}; set it to sizeof({})", name, value->size, name);
  };
  require_size(MRF_HAS(&plugin, find), "mrf_plugin", &plugin);
  for (const mrf_option* option : declared_options(plugin))
    require_size(MRF_HAS(option, choices), "mrf_option", option);
  require(plugin.find != nullptr, "`find` is NULL");
  if (const auto* backend = static_cast<const mrf_inference*>(plugin.find(MRF_INFERENCE_ID))) {
    require_size(MRF_HAS(backend, run), "mrf_inference", backend);
  }
  if (const auto* trainer = static_cast<const mrf_training*>(plugin.find(MRF_TRAINING_ID))) {
    require_size(MRF_HAS(trainer, train), "mrf_training", trainer);
  }
  return true;
}

bool describes_itself(const mrf_plugin& plugin, const Trial& /*trial*/) {
  require(is_identifier(plugin.name) && plugin.name != std::string_view("auto"),
          R"(its name must be letters, digits, '_' and '-', and not "auto")");
  require(plugin.version != nullptr && plugin.summary != nullptr, "its version or its summary is NULL");
  for (const char* id : {"", "mrf.inference/0", "mrf.inference/1000", "mrf.training/1000", "org.example.unknown/1"}) {
    require(plugin.find(id) == nullptr, "`find` gives an interface for the unknown id \"{}\"", id);
  }
  const auto* backend = static_cast<const mrf_inference*>(plugin.find(MRF_INFERENCE_ID));
  const auto* trainer = static_cast<const mrf_training*>(plugin.find(MRF_TRAINING_ID));
  require(backend != nullptr || trainer != nullptr, "it is neither a backend nor a trainer");
  if (backend != nullptr) {
    const mrf_inference calls = read_sized(backend);
    require(calls.estimate && calls.free_program && calls.new_state && calls.free_state && calls.run,
            "only `compile`, `save_state` and `load_state` may be NULL in its mrf_inference");
    require((calls.save_state == nullptr) == (calls.load_state == nullptr),
            "it has only one of `save_state` and `load_state`");
  }
  require(trainer == nullptr || (trainer->estimate && trainer->train), "a function of its mrf_training is NULL");
  return true;
}

bool options_are_usable(const mrf_plugin& plugin, const Trial& /*trial*/) {
  std::set<std::string_view> names;
  for (const mrf_option* option : declared_options(plugin)) {
    require(is_identifier(option->name), "the name of option {} must be letters, digits, '_' and '-'", names.size());
    require(names.insert(option->name).second, "two options have the name `{}`", option->name);
    require(option->help != nullptr && *option->help != '\0', "`{}` has no help", option->name);
    require(option->type >= MRF_OPTION_FLAG && option->type <= MRF_OPTION_TEXT, "`{}` has no known type", option->name);
    require(option->minimum <= option->maximum, "the minimum of `{}` is above its maximum", option->name);
    require(option->type != MRF_OPTION_CHOICE || !options::choices_of(*option).empty(), "`{}` has no choices",
            option->name);
    default_number(*option);
  }
  return true;
}

}  // namespace

Rules description_rules() {
  return {
      {"entry point", "The library loads, and exports mrf_plugin_entry.", "", [](auto&, auto&) { return true; }},
      {"struct sizes", "Every struct starts with its size.", "entry point", sizes_are_set},
      {"description", "It has a name and a whole interface, and knows which ids are not its own.", "struct sizes",
       describes_itself},
      {"options", "Each option has a name, help and a valid default.", "description", options_are_usable},
  };
}

}  // namespace mrf::conformance
