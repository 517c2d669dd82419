// What must hold of every backend, on generated models. A failure is shrunk, and printed as a model file.
//
// For a longer campaign, MRF_ROUNDS=30 runs thirty times as many models, and MRF_SEED=2 runs others.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <ostream>

#include "host/conformance/violation.h"
#include "mrf/mrf.hpp"
#include "tests/properties/asking.h"
#include "tests/properties/rewriting.h"
#include "tests/properties/verdict.h"

namespace mrf::test {
namespace {

enum Trait : uint32_t {
  kExact = 1,
  kPathsOnly = 2,
  kOneBest = 4,
  kNoSamples = 8,
  kShortOfMemory = 16,  // Its limit is a part of what it would like.
};

struct Contender {
  const char* name;
  BackendOptions options;
  uint32_t traits;
  uint64_t trials;  // Small ones, for each property in a round.

  bool is(Trait trait) const { return (traits & trait) != 0; }
  friend std::ostream& operator<<(std::ostream& out, const Contender& self) { return out << self.name; }
};

std::vector<Contender> contenders() {
  const auto propagation = [](int cluster_size) {
    return BackendOptions{"belief_propagation", {{"cluster_size", cluster_size}, {"importance_samples", 1000}}};
  };
  constexpr double kSeconds = 0.1;  // A sampler that does not mix would go on for a minute.
  return {
      {"auto", {}, kExact, 300},
      {"enumeration", {"enumeration"}, kExact, 300},
      {"chain", {"chain"}, kExact | kPathsOnly, 300},
      {"junction_tree", {"junction_tree"}, kExact, 300},
      {"junction_tree_short_of_memory", {"junction_tree"}, kExact | kShortOfMemory, 300},
      {"belief_propagation", {"belief_propagation"}, kOneBest | kNoSamples, 200},
      {"belief_propagation_loopy", propagation(1), kOneBest | kNoSamples, 200},
      {"belief_propagation_small_clusters", propagation(16), kOneBest | kNoSamples, 200},
      {"gibbs", {.name = "gibbs", .time_limit = kSeconds}, kOneBest, 32},
      {"gibbs_plain", {.name = "gibbs", .settings = {{"plain", "true"}}, .time_limit = kSeconds}, kOneBest, 32},
  };
}

uint64_t from_environment(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

// Throws a Violation if it does not hold, and an Error if the backend refuses.
using Property = std::function<void(const Trial&, core::Random&)>;

class Backend : public testing::TestWithParam<Contender> {
 protected:
  Session open(const Model& model, const Trial& trial) const {
    BackendOptions options = GetParam().options;
    options.run_count = trial.question.run_count;
    if (GetParam().is(kShortOfMemory)) {
      const mrf_estimate wish = estimate(host_.open(model, options), trial);
      const double part = 0.9 / static_cast<double>(1 << (trial.question.seed % 4));
      options.memory_limit = static_cast<uint64_t>(wish.program_bytes + part * wish.state_bytes);
    }
    return host_.open(model, options);
  }

  // Only a model that takes an exact backend a moment is worth the test's time.
  static void require_quick(const Session& session, const Trial& trial) {
    try {
      const mrf_estimate cost = estimate(session, trial);
      if (cost.kind == MRF_KIND_EXACT && cost.seconds > 0.02) throw Error(MRF_TOO_LARGE, "too slow for a test");
    } catch (const Error& error) {
      if (error.status() != MRF_IMPOSSIBLE) throw;
    }
  }

  MaybeReply answer(const Session& session, const Trial& trial, double log_scale = 0,
                    std::span<const double> log_tables = {}) {
    MaybeReply reply = ask(session, trial, log_scale, log_tables);
    ++qualities_[reply ? reply->answer.quality : 0];
    conformance::require(!GetParam().is(kExact) || !reply || reply->answer.quality == MRF_EXACT, "it is not exact");
    return reply;
  }

  MaybeReply reference(Trial trial) const {
    trial.question.outputs = (trial.question.outputs & ~MRF_SAMPLES) | MRF_LOG_Z;
    trial.question.sample_count = 0;
    const Session session = host_.open(to_model(trial), {.run_count = 1});
    require_quick(session, trial);
    MaybeReply reply = ask(session, trial);
    if (reply && reply->answer.quality != MRF_EXACT) throw Error(MRF_TOO_LARGE, "no exact answer is known");
    return reply;
  }

  void for_all(uint64_t count, bool large, const Property& property) {
    if (large) host_ = Host({.threads = 2});
    const auto* test = testing::UnitTest::GetInstance()->current_test_info();
    core::Random seeds(from_environment("MRF_SEED", 1) + std::hash<std::string>()(test->name()));
    count *= from_environment("MRF_ROUNDS", 1);
    uint64_t held = 0;
    int failures = 0;
    for (uint64_t done = 0; done < count && failures < 3; ++done) {
      const uint64_t seed = seeds.below(UINT32_MAX);
      const Trial trial = suited(random_trial(seed, {large, GetParam().is(kPathsOnly)}));
      const std::optional<std::string> fault = outcome(property, trial, seed, large);
      if (!fault) continue;
      if (fault->empty()) {
        ++held;
      } else {
        ++failures;
        ADD_FAILURE() << shrunk_report(property, trial, seed, large);
      }
    }
    fmt::print("It held on {} of {} models. Answers: {} exact, {} converged, {} unconverged, {} impossible.\n", held,
               count, qualities_[MRF_EXACT], qualities_[MRF_CONVERGED], qualities_[MRF_UNCONVERGED], qualities_[0]);
    EXPECT_GT(held, 0);
  }

 private:
  // Asks only for what the backend offers, so that a refusal of a small model is a failure.
  static Trial suited(Trial trial) {
    conformance::Question& question = trial.question;
    const std::string& backend = GetParam().options.name;
    if (GetParam().is(kOneBest) || backend == "junction_tree") question.best_count = 1;
    if (backend == "gibbs" || backend == "chain") question.maximised.clear();
    if (GetParam().is(kNoSamples) && question.outputs == MRF_SAMPLES) {
      question.outputs = MRF_LOG_Z;
      question.sample_count = 0;
    }
    return trial;
  }

  // What is wrong, which is empty if the property holds; or nothing if the backend had the right to refuse.
  static std::optional<std::string> outcome(const Property& property, const Trial& trial, uint64_t seed, bool large) {
    core::Random random(seed);
    try {
      property(trial, random);
      return "";
    } catch (const conformance::Violation& violation) {
      return violation.what();
    } catch (const Error& error) {
      const bool excused = (error.status() == MRF_TOO_LARGE && (large || GetParam().is(kShortOfMemory))) ||
                           (error.status() == MRF_STOPPED && GetParam().options.time_limit > 0) ||
                           (error.status() == MRF_UNSUPPORTED && GetParam().is(kPathsOnly));
      if (excused) return std::nullopt;
      return fmt::format("it fails with status {}: {}", error.status(), error.what());
    }
  }

  static std::string shrunk_report(const Property& property, Trial trial, uint64_t seed, bool large) {
    std::string fault = outcome(property, trial, seed, large).value_or("");
    std::vector<Trial> steps = simpler(trial);
    for (size_t next = 0, fruitless = 0; fruitless < steps.size();) {
      const Trial& step = steps[next % steps.size()];
      if (const std::string found = outcome(property, step, seed, large).value_or(""); found.empty()) {
        ++next;
        ++fruitless;
      } else {
        fault = found;
        trial = step;
        steps = simpler(trial);
        fruitless = 0;
      }
    }
    return fault + "\n" + describe(trial);
  }

  Host host_{{.threads = 1}};
  std::map<mrf_quality, uint64_t> qualities_;
};

// Counts and Hessian products are by entry, and a rewritten model has other entries.
Trial without_counts(Trial trial) {
  trial.question.outputs &= ~(MRF_COUNTS | MRF_HESSIAN_PRODUCT);
  if (trial.question.outputs == 0) trial.question.outputs = MRF_MARGINALS;
  return trial;
}

TEST_P(Backend, AgreesWithBruteForce) {
  for_all(2 * GetParam().trials, false, [&](const Trial& trial, core::Random&) {
    require_as_brute_force(trial, answer(open(to_model(trial), trial), trial));
  });
}

// A session cuts its program down to the first query, and must not trust that for the next.
TEST_P(Backend, AgreesWhenTheEvidenceAndTablesChange) {
  for_all(GetParam().trials / 4, false, [&](const Trial& first, core::Random& random) {
    const Session session = open(to_model(first), first);
    for (const Trial& trial : {first, varied(first, random), varied(first, random), first}) {
      const std::vector<double> tables =
          trial.log_tables == first.log_tables ? std::vector<double>() : trial.to_case().log_tables;
      require_as_brute_force(trial, answer(session, trial, 0, tables));
    }
  });
}

constexpr Rewrite kRewrites[] = {reordered, split, scaled, converted};

TEST_P(Backend, AgreesHoweverTheModelIsWritten) {
  for_all(GetParam().trials, false, [&](const Trial& given, core::Random& random) {
    const Trial trial = without_counts(given);
    const Rewritten other = kRewrites[random.below(std::size(kRewrites))](trial, random);
    require_as_brute_force(trial, answer(open(other.model, trial), trial, other.log_scale));
  });
}

// These are wide enough for vector code, tiles and slices. The reference is `auto` on the model as it was generated.
TEST_P(Backend, AgreesOnLargeModelsHoweverTheyAreWritten) {
  for_all(GetParam().trials / 8, true, [&](const Trial& given, core::Random& random) {
    const uint32_t choice = random.below(std::size(kRewrites) + 1);
    const bool rewrites = choice < std::size(kRewrites);
    const Trial trial = rewrites ? without_counts(given) : given;
    const Rewritten other = rewrites ? kRewrites[choice](trial, random) : Rewritten{to_model(trial)};
    const MaybeReply right = reference(trial);
    const Session session = open(other.model, trial);
    require_quick(session, trial);
    require_as_reference(trial, answer(session, trial, other.log_scale), right);
  });
}

INSTANTIATE_TEST_SUITE_P(, Backend, testing::ValuesIn(contenders()), testing::PrintToStringParamName());

}  // namespace
}  // namespace mrf::test
