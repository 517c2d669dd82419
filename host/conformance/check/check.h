// The conformance check. The plugin is only ever loaded in child processes, one for each trial.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "host/conformance/cases.h"

namespace mrf::conformance {

struct CheckOptions {
  uint64_t seed = 0;
  double trial_seconds = 20;
  std::string only;  // The one rule to try, after those of the description; or empty for all.
  std::map<std::string, std::string> settings;  // They take the place of the defaults of the plugin's options.
};

struct RuleReport {
  enum class Result {
    kPassed,
    kFailed,
    kNotApplicable,  // The plugin supports none of the trials.
    kNotTried        // An earlier failure is in the way.
  };

  std::string rule;
  std::string statement;
  Result result = Result::kNotTried;
  size_t models = 0;  // On which it passed.

  // For a failure.
  std::string reason = {};
  std::string printed = {};
  std::optional<Case> model = {};
};

// Passes on each rule's report as soon as it has been tried. The caller must have no other threads.
void check_plugin(const std::filesystem::path& file, const CheckOptions& options,
                  const std::function<void(const RuleReport&)>& on_report);

}  // namespace mrf::conformance
