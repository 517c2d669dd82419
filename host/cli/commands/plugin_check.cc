#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "host/cli/command.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/text.h"
#include "host/conformance/check/check.h"
#include "host/conformance/check/shrinking.h"
#include "mrf/plugin/error.hpp"

namespace mrf::cli {
namespace {

using conformance::Case;
using conformance::RuleReport;

const char* result_name(const RuleReport& report) {
  constexpr std::array kNames = {"passed", "failed", "not_applicable", "not_tried"};
  return kNames[static_cast<size_t>(report.result)];
}

// As --observe takes them.
std::vector<std::string> observations(const Case& model) {
  std::vector<std::string> pairs;
  for (size_t variable = 0; variable < model.evidence.size(); ++variable) {
    if (model.evidence[variable] >= 0) pairs.push_back(fmt::format("{}={}", variable, model.evidence[variable]));
  }
  return pairs;
}

void print_indented(std::string_view text, Output& out) {
  for (const std::string& line : split(text, '\n')) {
    if (!line.empty()) out.print("    {}\n", printable(line));
  }
}

void print_failure(const RuleReport& report, Output& out) {
  out.print("\nIt breaks the rule \"{}\": {}\n", report.rule, report.statement);
  print_indented(report.reason, out);
  if (!report.printed.empty()) out.write("  It printed:\n");
  print_indented(report.printed, out);
  if (!report.model) return;
  const Case& model = *report.model;
  if (!is_small(model)) {
    return out.print("  A model of {} variables and {} factors shows it; --format json has that model.\n",
                     model.graph().variable_count, model.graph().factor_count);
  }
  const std::vector<std::string> pairs = observations(model);
  out.print("  This model shows it{}{}:\n", pairs.empty() ? "" : ", with --observe ", fmt::join(pairs, " --observe "));
  print_indented(model_json(model), out);
}

void write_rule(const RuleReport& report, JsonWriter& json) {
  json.member("rule", report.rule);
  json.member("statement", report.statement);
  json.member("result", result_name(report));
  json.member("models", report.models);
  if (report.result != RuleReport::Result::kFailed) return;
  json.member("reason", report.reason);
  json.member("printed", report.printed);
  if (!report.model) return;
  json.member("model_file", model_json(*report.model));
  json.key("observe").values(observations(*report.model));
}

class PluginCheck : public Command {
 public:
  Flags flags() override {
    const auto set = [this](const std::string& text) {
      const auto [name, value] = parse_pair(text, "KEY=VALUE");
      options_.settings[name] = value;
    };
    return {positional("FILE", "The plugin's library", file_),
            flag("--rule", "NAME", "Try only this rule", options_.only),
            {.names = "--set",
             .placeholder = "KEY=VALUE",
             .help = "An option, in the place of its default; may be repeated",
             .take = set,
             .repeats = true},
            flag("--seed", "N", "For the models that it generates (default: 0)", options_.seed),
            flag("--model-seconds", "SECONDS",
                 "For one model, before it counts as a hang; 0 for no limit (default: 20)", options_.trial_seconds),
            format_flag(format_)};
  }

  void run(Output& out) override {
    if (options_.trial_seconds == 0) options_.trial_seconds = HUGE_VAL;
    std::vector<RuleReport> rules;
    std::vector<std::string> broken;
    conformance::check_plugin(file_, options_, [&](const RuleReport& report) {
      rules.push_back(report);
      if (report.result == RuleReport::Result::kFailed) broken.push_back(report.rule);
      if (format_ == "text") print_line(report, out);
    });
    if (format_ == "json") {
      write_report(rules, broken.empty(), out);
    } else {
      for (const RuleReport& report : rules) {
        if (report.result == RuleReport::Result::kFailed) print_failure(report, out);
      }
      if (broken.empty() && options_.only.empty()) out.print("\n{} conforms.\n", printable(file_.string()));
    }
    out.flush();
    if (!broken.empty())
      throw Error(MRF_FAILED, fmt::format("{} fails on: {}", file_.string(), fmt::join(broken, ", ")));
  }

 private:
  static void print_line(const RuleReport& report, Output& out) {
    const bool had_models = report.result == RuleReport::Result::kPassed && report.models > 0;
    out.print("{:<22}{}{}\n", report.rule, boost::replace_all_copy(std::string(result_name(report)), "_", " "),
              had_models ? " on " + counted(report.models, "model") : "");
    out.flush();
  }

  void write_report(const std::vector<RuleReport>& rules, bool conforms, Output& out) const {
    JsonWriter json(out);
    json.object([&] {
      json.member("path", file_.string());
      json.member("conforms", conforms);
      json.key("rules").array([&] {
        for (const RuleReport& report : rules) json.object([&] { write_rule(report, json); });
      });
    });
  }

  std::filesystem::path file_;
  conformance::CheckOptions options_;
  std::string format_ = "text";
};

const Registration<PluginCheck> kPluginCheck({"plugin check", "Test a plugin against the rules of the ABI",
                                              "mrf plugin check mine.so\n"
                                              "mrf plugin check mine.so --seed 7 --format json"});

}  // namespace
}  // namespace mrf::cli
