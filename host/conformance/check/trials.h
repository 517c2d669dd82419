// The models and the questions that rules are tried on.
#pragma once

#include <functional>
#include <vector>

#include "host/conformance/check/rule.h"
#include "host/conformance/question.h"

namespace mrf::conformance {

// What a model has beyond plain factors. Each has a rule of its own, so that a fault is named by its cause.
struct Traits {
  bool evidence = false;
  bool zeros = false;
  bool ties = false;
  double scale = 1;  // Of the log-values.
  bool weights = false;
};

inline constexpr Traits kAllTraits = {.evidence = true, .zeros = true, .ties = true};

// They take each Shape in turn, so a backend for special graphs meets some that it supports.
std::vector<Trial> small_trials(uint64_t seed, size_t count, Traits traits, uint32_t most_variables = 6);

// Half of them have evidence that a factor forbids, and the rest have factors that contradict each other.
std::vector<Trial> impossible_trials(uint64_t seed, size_t count);

// Binary chains in which each variable much prefers one state, though only the tables of its pairs say so.
std::vector<Trial> easy_search_trials(uint64_t seed);

// Too large for brute force. For each usual algorithm, one of them takes long or needs much memory.
std::vector<Trial> large_trials(uint64_t seed);

// One for each kind of output, and one for what trainers ask.
std::vector<Question> questions_for(const Trial& trial);

// The same structure with other tables; and with other evidence, unless zeros might make that impossible.
Case varied(Case model, uint64_t seed);

// Runs `body`, and returns false if the plugin says that the job is not for it. Any other status is a Violation. The
// message of a Violation gains what was `being_done`.
bool supported(const std::string& being_done, const std::function<void()>& body);

// Such as "asked for marginals".
std::string describe(const Question& question);

}  // namespace mrf::conformance
