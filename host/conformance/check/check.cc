#include "host/conformance/check/check.h"

#include <chrono>
#include <set>

#include "host/conformance/check/rule.h"
#include "host/conformance/check/shrinking.h"
#include "host/conformance/check/trial_process.h"
#include "host/conformance/loading.h"
#include "host/conformance/violation.h"
#include "mrf/plugin/error.hpp"

namespace mrf::conformance {
namespace {

using Result = RuleReport::Result;

constexpr std::chrono::seconds kShrinkingTime{3};

class Check {
 public:
  Check(const std::filesystem::path& file, const CheckOptions& options,
        std::function<void(const RuleReport&)> on_report)
      : file_(file), options_(options), on_report_(std::move(on_report)) {}

  void run() {
    apply(description_rules());
    if (!kept_.contains("options") || (!options_.only.empty() && kept_.contains(options_.only))) return;
    Rules rules = provides(MRF_INFERENCE_ID) ? backend_rules(options_.seed) : Rules();
    if (provides(MRF_TRAINING_ID)) {
      for (Rule& rule : trainer_rules(options_.seed)) rules.push_back(std::move(rule));
    }
    apply(options_.only.empty() || options_.only == silence_.rule ? rules : Rules{chosen(rules)});
    on_report_(silence_);
  }

 private:
  Rule chosen(const Rules& rules) const {
    std::string known;
    for (Rule rule : rules) {
      rule.needs.clear();
      if (rule.name == options_.only) return rule;
      known += (known.empty() ? "" : ", ") + rule.name;
    }
    throw Error(MRF_INVALID, fmt::format("unknown rule \"{}\"; for this plugin there are {}", options_.only, known));
  }

  void apply(const Rules& rules) {
    for (const Rule& rule : rules) {
      RuleReport report{rule.name, rule.statement};
      if (kept_.contains(rule.needs) && !out_of_time_) try_rule(rule, report);
      if (report.result == Result::kPassed || report.result == Result::kNotApplicable) kept_.insert(rule.name);
      on_report_(report);
    }
  }

  void try_rule(const Rule& rule, RuleReport& report) {
    report.result = Result::kNotApplicable;
    for (const Trial& trial : rule.trials) {
      const auto start = std::chrono::steady_clock::now();
      ChildEnding ending = attempt(rule, trial);
      if (ending.kind != ChildEnding::Kind::kReturned) {
        out_of_time_ =
            std::chrono::steady_clock::now() - start >= std::chrono::duration<double>(options_.trial_seconds);
        return shrink_failure(rule, trial, std::move(ending), report);
      }
      if (!ending.printed.empty() && silence_.result == Result::kPassed) {
        ending.text = "it wrote to the standard output or error; use the context's `log`";
        record(trial.model, ending, silence_);
      }
      if (ending.text.empty()) continue;
      report.result = Result::kPassed;
      report.models += trial.model.evidence.empty() ? 0 : 1;
    }
    if (rule.is_essential && report.result == Result::kNotApplicable) {
      report.result = Result::kFailed;
      report.reason = "it refused every model, or converged on none, so nothing is known of its results";
    }
  }

  // The text is empty if the plugin does not support the trial.
  ChildEnding attempt(const Rule& rule, const Trial& trial) const {
    const auto test = [&] {
      return rule.test(with_defaults(open_plugin(file_), options_.settings), trial) ? "kept" : "";
    };
    return run_in_child(test, options_.trial_seconds);
  }

  void shrink_failure(const Rule& rule, const Trial& trial, ChildEnding ending, RuleReport& report) const {
    const auto deadline = std::chrono::steady_clock::now() + kShrinkingTime;
    const auto shows_fault = [&](const Case& smaller) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      ChildEnding again = attempt(rule, {smaller, trial.seed});
      if (again.kind != ChildEnding::Kind::kFailed) return false;
      ending = std::move(again);
      return true;
    };
    const bool shrinks =
        ending.kind == ChildEnding::Kind::kFailed && !trial.model.evidence.empty() && is_small(trial.model);
    const Case model = shrinks ? shrunk(trial.model, shows_fault) : trial.model;
    record(model, ending, report);
  }

  static void record(const Case& model, const ChildEnding& ending, RuleReport& report) {
    report.result = Result::kFailed;
    report.reason = ending.text;
    report.printed = ending.printed;
    if (!model.evidence.empty()) report.model = model;
  }

  bool provides(const char* interface_id) const {
    const auto find = [&] { return open_plugin(file_).find(interface_id) != nullptr ? "found" : ""; };
    return !run_in_child(find, options_.trial_seconds).text.empty();
  }

  std::filesystem::path file_;
  CheckOptions options_;
  std::function<void(const RuleReport&)> on_report_;
  std::set<std::string> kept_ = {""};
  bool out_of_time_ = false;  // After one hang, each further rule would wait as long.
  RuleReport silence_ = {"silence", "It prints nothing.", Result::kPassed};
};

}  // namespace

void check_plugin(const std::filesystem::path& file, const CheckOptions& options,
                  const std::function<void(const RuleReport&)>& on_report) {
  Check(file, options, on_report).run();
}

}  // namespace mrf::conformance
