#include <fmt/format.h>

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
using Verdict = conformance::RuleReport;

const char* result_name(const Verdict& verdict) {
  constexpr std::array kNames = {"passed", "failed", "not_applicable", "not_tried"};
  return kNames[static_cast<size_t>(verdict.result)];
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

void print_failure(const Verdict& verdict, Output& out) {
  out.print("\nIt breaks the rule \"{}\": {}\n", verdict.rule, verdict.statement);
  print_indented(verdict.reason, out);
  if (!verdict.printed.empty()) out.write("  It printed:\n");
  print_indented(verdict.printed, out);
  if (!verdict.model) return;
  const Case& model = *verdict.model;
  if (!is_small(model)) {
    return out.print("  A model of {} variables and {} factors shows it; --format json has that model.\n",
                     model.graph().variable_count, model.graph().factor_count);
  }
  const std::vector<std::string> pairs = observations(model);
  out.print("  This model shows it{}{}:\n", pairs.empty() ? "" : ", with --observe ", fmt::join(pairs, " --observe "));
  print_indented(model_json(model), out);
}

void write_verdict(const Verdict& verdict, JsonWriter& json) {
  json.member("rule", verdict.rule);
  json.member("statement", verdict.statement);
  json.member("result", result_name(verdict));
  json.member("models", verdict.models);
  if (verdict.result != Verdict::Result::kFailed) return;
  json.member("reason", verdict.reason);
  json.member("printed", verdict.printed);
  if (!verdict.model) return;
  json.member("model_file", model_json(*verdict.model));
  json.key("observe").values(observations(*verdict.model));
}

class PluginCheck : public Command {
 public:
  Flags flags() override {
    return {positional("FILE", "The plugin's library", file_),
            flag("--rule", "NAME", "Try only this rule", options_.only),
            flag("--seed", "N", "For the models that it generates (default: 0)", options_.seed),
            flag("--model-seconds", "SECONDS",
                 "For one model, before it counts as a hang; 0 for no limit (default: 20)", options_.trial_seconds),
            format_flag(format_)};
  }

  void run(Output& out) override {
    if (options_.trial_seconds == 0) options_.trial_seconds = HUGE_VAL;
    std::vector<Verdict> verdicts;
    std::vector<std::string> broken;
    conformance::check_plugin(file_, options_, [&](const Verdict& verdict) {
      verdicts.push_back(verdict);
      if (verdict.result == Verdict::Result::kFailed) broken.push_back(verdict.rule);
      if (format_ == "text") print_line(verdict, out);
    });
    if (format_ == "json") {
      write_report(verdicts, broken.empty(), out);
    } else {
      for (const Verdict& verdict : verdicts) {
        if (verdict.result == Verdict::Result::kFailed) print_failure(verdict, out);
      }
      if (broken.empty() && options_.only.empty()) out.print("\n{} conforms.\n", printable(file_.string()));
    }
    out.flush();
    if (!broken.empty())
      throw Error(MRF_FAILED, fmt::format("{} fails on: {}", file_.string(), fmt::join(broken, ", ")));
  }

 private:
  static void print_line(const Verdict& verdict, Output& out) {
    const bool had_models = verdict.result == Verdict::Result::kPassed && verdict.models > 0;
    out.print("{:<22}{}{}\n", verdict.rule, boost::replace_all_copy(std::string(result_name(verdict)), "_", " "),
              had_models ? " on " + counted(verdict.models, "model") : "");
    out.flush();
  }

  void write_report(const std::vector<Verdict>& verdicts, bool conforms, Output& out) const {
    JsonWriter json(out);
    json.object([&] {
      json.member("path", file_.string());
      json.member("conforms", conforms);
      json.key("rules").array([&] {
        for (const Verdict& verdict : verdicts) json.object([&] { write_verdict(verdict, json); });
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
