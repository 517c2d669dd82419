#include "host/conformance/check/trials.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/log_space.h"
#include "core/random.h"
#include "host/conformance/check/shrinking.h"
#include "host/conformance/violation.h"
#include "mrf/plugin/error.hpp"

namespace mrf::conformance {
namespace {

constexpr std::array kShapes = {Shape::kAny, Shape::kPaths, Shape::kAny, Shape::kBinaryPairs};

// Couplings that an approximation can be expected to cope with.
constexpr double kMildSpread = 0.7;

bool has_zeros(const Case& model) {
  return std::find(model.log_tables.begin(), model.log_tables.end(), core::kLogZero) != model.log_tables.end();
}

bool has_traits(const Case& model, Traits traits) {
  const Graph graph = model.graph();
  const bool observed = *std::max_element(model.evidence.begin(), model.evidence.end()) != MRF_UNOBSERVED;
  return graph.factor_count > 0 && (observed || !traits.evidence) && (has_zeros(model) || !traits.zeros) &&
         (graph.table_count < graph.factor_count || !traits.ties);
}

Case small_case(core::Random& random, Shape shape, Traits traits, uint32_t most_variables) {
  for (;;) {
    Case model = random_case(random(), {kMildSpread, traits.zeros ? 0.15 : 0, shape}, most_variables);
    if (!has_traits(model, traits)) continue;
    if (!traits.evidence) std::fill(model.evidence.begin(), model.evidence.end(), MRF_UNOBSERVED);
    for (double& value : model.log_tables) value *= traits.scale;
    for (uint32_t factor = 0; traits.weights && factor < model.graph().factor_count; ++factor) {
      model.structure.set_weight(factor, 2 * random.uniform() - 1);
    }
    return traits.ties ? model : untied(model);
  }
}

Case long_chain(uint64_t seed, uint32_t length, uint32_t states) {
  const Case link = grid_case(seed, 1, 2, states, kMildSpread);
  const auto table = link.graph().table_of(1, link.log_tables.data());
  Case model(std::vector<uint32_t>(length, states));
  model.log_tables.assign(table.begin(), table.end());
  model.structure.add_factor(std::array<uint32_t, 2>{0, 1});
  for (uint32_t first = 1; first + 1 < length; ++first) model.structure.add_factor(std::array{first, first + 1}, 0);
  return model;
}

const char* status_name(mrf_status status) {
  constexpr std::array kNames = {"MRF_OK",         "MRF_INVALID", "MRF_UNSUPPORTED", "MRF_TOO_LARGE",
                                 "MRF_IMPOSSIBLE", "MRF_STOPPED", "MRF_FAILED"};
  return static_cast<size_t>(status) < kNames.size() ? kNames[status] : "an unknown status";
}

}  // namespace

std::vector<Trial> small_trials(uint64_t seed, size_t count, Traits traits, uint32_t most_variables) {
  core::Random random(seed, count);
  std::vector<Trial> trials;
  for (size_t index = 0; index < count; ++index) {
    trials.push_back({small_case(random, kShapes[index % kShapes.size()], traits, most_variables), seed + index});
  }
  return trials;
}

std::vector<Trial> impossible_trials(uint64_t seed, size_t count) {
  std::vector<Trial> trials = small_trials(seed, count, {});
  for (size_t index = 0; index < count; ++index) {
    Case& model = trials[index].model;
    std::vector<double> values(model.graph().cardinalities[0], 1);
    values[0] = 0;
    model.add_factor({0}, values);
    if (index < count / 2) {
      model.evidence[0] = 0;
    } else {
      for (double& value : values) value = 1 - value;
      model.add_factor({0}, values);
    }
  }
  return trials;
}

std::vector<Trial> easy_search_trials(uint64_t seed) {
  constexpr uint32_t kLength = 10;
  core::Random random(seed, kLength);
  std::vector<Trial> trials;
  while (trials.size() < 4) {
    std::vector<uint32_t> preferred(kLength);
    for (uint32_t& state : preferred) state = random.below(2);
    Case model(std::vector<uint32_t>(kLength, 2));
    for (uint32_t first = 0; first + 1 < kLength; ++first) {
      std::vector<double> values;
      for (uint32_t entry = 0; entry < 4; ++entry) {
        const int agreeing = (entry / 2 == preferred[first] ? 1 : 0) + (entry % 2 == preferred[first + 1] ? 1 : 0);
        values.push_back(std::exp(agreeing + 0.2 * random.uniform()));
      }
      model.add_factor({first, first + 1}, values);
    }
    trials.push_back({std::move(model), random()});
  }
  return trials;
}

std::vector<Trial> large_trials(uint64_t seed) {
  std::vector<Trial> trials;
  for (const auto& [rows, columns] : {std::pair{5, 6}, {6, 6}, {17, 17}, {21, 21}}) {
    trials.push_back({grid_case(seed, rows, columns, 2, kMildSpread), seed});
  }
  trials.push_back({long_chain(seed, 10'000, 64), seed});
  return trials;
}

std::vector<Question> questions_for(const Trial& trial) {
  const uint32_t last = trial.model.graph().variable_count - 1;
  const std::vector<uint32_t> ends = last > 0 ? std::vector<uint32_t>{last, 0} : std::vector<uint32_t>{0};
  std::vector<Question> questions = {
      {.outputs = MRF_MARGINALS},
      {.outputs = MRF_LOG_Z},
      {.outputs = MRF_COUNTS},
      {.outputs = MRF_LOG_Z | MRF_COUNTS},
      {.outputs = MRF_JOINTS, .joints = {ends, {last / 2}}},
      {.outputs = MRF_BEST},
      {.outputs = MRF_BEST, .best_count = 3},
      {.outputs = MRF_BEST, .maximised = ends},
      {.outputs = MRF_SAMPLES, .sample_count = 2000},
      {.outputs = MRF_COUNTS | MRF_HESSIAN_PRODUCT},
  };
  for (Question& question : questions) {
    question.seed = trial.seed;
    question.time_limit = 1;
  }
  return questions;
}

Case varied(Case model, uint64_t seed) {
  core::Random random(seed, 1);
  for (double& value : model.log_tables) value += random.uniform() - 0.5;
  if (has_zeros(model)) return model;
  for (size_t variable = 0; variable < model.evidence.size(); ++variable) {
    const auto state = static_cast<int32_t>(random.below(model.graph().cardinalities[variable]));
    model.evidence[variable] = random.below(3) == 0 ? state : MRF_UNOBSERVED;
  }
  return model;
}

bool supported(const std::string& being_done, const std::function<void()>& body) {
  try {
    body();
    return true;
  } catch (const Error& error) {
    if (error.status() == MRF_UNSUPPORTED) return false;
    throw Violation(fmt::format("{}, it returned {}: {}", being_done, status_name(error.status()),
                                *error.what() != '\0' ? error.what() : "no reason was given"));
  } catch (const Violation& violation) {
    throw Violation(fmt::format("{}, {}", being_done, violation.what()));
  }
}

std::string describe(const Question& question) {
  std::vector<std::string> parts;
  const auto add = [&](mrf_outputs output, std::string words) {
    if ((question.outputs & output) != 0) parts.push_back(std::move(words));
  };
  add(MRF_LOG_Z, "log Z");
  add(MRF_MARGINALS, "marginals");
  add(MRF_COUNTS, "counts");
  add(MRF_HESSIAN_PRODUCT, "a Hessian product");
  for (const auto& scope : question.joints) add(MRF_JOINTS, fmt::format("the joint of {}", fmt::join(scope, ",")));
  add(MRF_BEST, fmt::format("the best {} of the assignments{}{}", question.best_count,
                            question.maximised.empty() ? "" : " to ", fmt::join(question.maximised, ",")));
  add(MRF_SAMPLES, fmt::format("{} samples", question.sample_count));
  return fmt::format("asked for {}", fmt::join(parts, " and "));
}

}  // namespace mrf::conformance
