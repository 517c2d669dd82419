// A training report that owns what it points to.
#pragma once

#include "host/learning/c_texts.h"
#include "mrf/training.h"

namespace mrf::runtime {

struct OwnedReport : mrf_training_report {
  void warn(const std::string& sentence) {
    std::vector<std::string> all(warnings, warnings + warning_count);
    all.push_back(sentence);
    warnings = sentences.assign(std::move(all));
    ++warning_count;
  }

  CTexts names;
  CTexts sentences;
  std::vector<double> errors;
  std::vector<mrf_path_step> steps;
  std::vector<double> frequencies;
};

}  // namespace mrf::runtime
