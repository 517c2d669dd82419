// `plugin list` and `plugin describe`.
#include <fmt/ranges.h>

#include <cmath>

#include "host/cli/command.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"
#include "host/reports/plugin.h"

namespace mrf::cli {
namespace {

std::string allowed_values(const mrf_option& option) {
  if (option.type == MRF_OPTION_FLAG) return "true|false";
  if (option.type == MRF_OPTION_CHOICE) return std::string(reports::or_empty(option.choices));
  if (!reports::is_numeric(option)) return reports::type_name(option);
  if (std::isinf(option.maximum)) return fmt::format("{} from {:g}", reports::type_name(option), option.minimum);
  return fmt::format("{} from {:g} to {:g}", reports::type_name(option), option.minimum, option.maximum);
}

class PluginList : public Command {
 public:
  Flags flags() override { return {format_flag(format_), host_.plugin_flag()}; }

  void run(Output& out) override {
    const Host host = host_.host();
    if (format_ == "json") {
      JsonWriter json(out);
      return json.object([&] {
        json.key("plugins").array([&] {
          for (const PluginInfo& info : host.plugins()) json.object([&] { reports::write_plugin(info, json); });
        });
      });
    }
    Table table;
    table.add({"plugin", "version", "role", "summary"});
    for (const PluginInfo& info : host.plugins()) {
      table.add({std::string(info.name()), std::string(info.version()),
                 fmt::to_string(fmt::join(reports::roles_of(info), ", ")), std::string(info.summary())});
    }
    table.print(out);
  }

 private:
  std::string format_ = "text";
  HostFlags host_;
};

class PluginDescribe : public Command {
 public:
  Flags flags() override {
    return {positional("PLUGIN", "A plugin's name, or its file", name_), format_flag(format_), host_.plugin_flag()};
  }

  void run(Output& out) override {
    Host host = host_.host();
    const bool is_file = name_.find_first_of("./") != name_.npos;  // No name has either.
    const PluginInfo info = is_file ? host.load_plugin(name_) : host.plugin(name_);
    if (format_ == "json") {
      JsonWriter json(out);
      return json.object([&] { reports::write_plugin(info, json); });
    }
    Table facts;
    facts.add({"plugin", fmt::format("{} {}", info.name(), info.version())});
    facts.add({"summary", std::string(info.summary())});
    facts.add({"role", fmt::to_string(fmt::join(reports::roles_of(info), ", "))});
    facts.add({"file", info.path()});
    facts.print(out);

    if (info.options().empty()) return out.write("\nIt has no options.\n");
    out.print("\nOptions, for --set {}.KEY=VALUE:\n", info.name());
    Table options;
    for (const mrf_option& option : info.options()) {
      const std::string usual =
          option.default_value != nullptr ? fmt::format(", default {}", option.default_value) : "";
      options.add({option.name, std::string(reports::or_empty(option.help))});
      options.add({"", fmt::format("({}{})", allowed_values(option), usual)});
    }
    options.print(out, "  ");
  }

 private:
  std::string name_;
  std::string format_ = "text";
  HostFlags host_;
};

const Registration<PluginList> kPluginList({"plugin list", "List the backends and trainers",
                                            "mrf plugin list\nmrf plugin list --format json"});
const Registration<PluginDescribe> kPluginDescribe(
    {"plugin describe", "Show a plugin and its options",
     "mrf plugin describe junction_tree\nmrf plugin describe gibbs --format json"});

}  // namespace
}  // namespace mrf::cli
