// What the many programs and runs of one job have to say, in a few sentences.
#pragma once

#include <algorithm>

#include "core/execution/program.h"

namespace mrf::core {

class Digest {
 public:
  // A backend's programs differ only in their figures, so the first speaks for all. Returns whether this is the first.
  bool add(const Program& program) { return add(program.name(), program.notes.warnings); }

  void add(const Digest& later) {
    for (const auto& [name, warnings] : later.backends_) add(name, warnings);
    runs.add(later.runs);
  }

  // The backends that were used, with commas between them.
  std::string backends() const {
    std::string names;
    for (const auto& backend : backends_) names += (names.empty() ? "" : ", ") + backend.first;
    return names;
  }

  // Those of the programs, and the first few of the runs. `worst` is the quality of the job's answers.
  std::vector<std::string> warnings(mrf_quality worst) const {
    constexpr size_t kMostOfRuns = 5;
    std::vector<std::string> all;
    for (const auto& backend : backends_) all.insert(all.end(), backend.second.begin(), backend.second.end());
    std::copy_n(runs.warnings.begin(), std::min(kMostOfRuns, runs.warnings.size()), std::back_inserter(all));
    withdraw_approximation(all, worst);
    return all;
  }

  Notes runs;

 private:
  bool add(std::string_view name, const std::vector<std::string>& warnings) {
    if (std::ranges::any_of(backends_, [&](const auto& backend) { return backend.first == name; })) return false;
    backends_.emplace_back(name, warnings);
    return true;
  }

  std::vector<std::pair<std::string, std::vector<std::string>>> backends_;
};

}  // namespace mrf::core
