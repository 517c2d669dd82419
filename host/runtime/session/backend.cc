#include "host/runtime/session/backend.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/units.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime {
namespace {

// Why the program does not fit the memory limit and, if it is exact, this many seconds. Empty if it does. An
// approximate backend keeps to its time by itself.
std::string excess(const Program& program, double seconds) {
  const auto memory_limit = static_cast<double>(program.problem().memory_limit);
  if (program.bytes() > memory_limit) {
    return fmt::format("{} needs {} of memory and the limit is {}", program.name(),
                       core::say_bytes_needed(program.bytes()), core::say_bytes(memory_limit));
  }
  if (program.is_exact() && program.seconds() > seconds) {
    return fmt::format("{} would take too much time: {}", program.name(), core::say_seconds(program.seconds()));
  }
  return "";
}

// An exact backend that a time limit stops has no answer at all. Its estimate may be half the truth, and leaves out
// the first touch of its memory.
bool risks_time_limit(const Program& program, const Budget& budget) {
  constexpr double kSecondsPerByte = 5e-10;
  return program.is_exact() && 2 * (program.estimate().seconds + kSecondsPerByte * program.bytes()) > budget.time_limit;
}

// Lower is better: exact and in time, by cost; then approximate, by error; then exact and late; then too large.
auto preference(const Program& program, const Budget& budget) {
  const bool fits_memory = program.bytes() <= static_cast<double>(program.problem().memory_limit);
  const bool in_time = program.seconds() <= program.problem().time_limit && !risks_time_limit(program, budget);
  const int tier = !fits_memory ? 3 : !program.is_exact() ? 1 : in_time ? 0 : 2;
  return std::tuple(tier, tier == 1 ? program.estimate().error : tier == 3 ? program.bytes() : 0, program.seconds());
}

constexpr uint32_t kLargeModel = 1 << 14;  // In factors.

// Whether to ask no further. A large model takes each backend a while to plan, which may be more than it could save.
bool settles(const Program& program, const Budget& budget) {
  constexpr double kPlanningSecondsPerFactor = 1e-6;
  const uint32_t factors = program.problem().graph->factor_count;
  return std::get<0>(preference(program, budget)) == 0 && factors >= kLargeModel &&
         program.seconds() < kPlanningSecondsPerFactor * factors;
}

// Plain tables take a while to lay out, so for a weighted graph those that need none come first.
std::vector<size_t> in_order_of_asking(const Candidates& candidates, const Graph& graph) {
  std::vector<size_t> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(), [&](size_t candidate) {
    return graph.factor_weights == nullptr || candidates[candidate]->plugin().provides(MRF_WEIGHTED_INFERENCE_ID);
  });
  return order;
}

// Whether those that are seldom exact need not be asked again. They take ten times as long to plan.
bool suffices(const Program& program, const Budget& budget) {
  constexpr double kSmallError = 1e-3;
  const int tier = std::get<0>(preference(program, budget));
  const bool is_large = program.problem().graph->factor_count >= kLargeModel / 8;
  return tier == 0 || (tier == 1 && is_large && program.estimate().error < kSmallError);
}

std::string offer(const Program& program) {
  return fmt::format(
      "{} is {}, and expects {} and {}", program.name(),
      program.is_exact() ? "exact" : fmt::format("approximate to about {:.2g}", program.estimate().error),
      core::say_seconds(program.estimate().seconds), core::say_bytes(program.bytes()));
}

}  // namespace

core::Provider provider_of(std::shared_ptr<const Configured> backend) {
  const Plugin& plugin = backend->plugin();
  return {plugin.find<mrf_inference>(MRF_INFERENCE_ID), backend->name(), backend->values(),
          plugin.find<mrf_inference>(MRF_WEIGHTED_INFERENCE_ID), backend};
}

Backend::Backend(Candidates candidates, bool named, const Budget& budget)
    : candidates_(std::move(candidates)), isolated_(candidates_.size()), named_(named), budget_(budget) {
  for (size_t i = 0; budget.isolate && i < candidates_.size(); ++i) {
    isolated_[i] = isolate(candidates_[i], budget.memory_limit);
  }
}

Backend::Backend(const Host& host, const mrf_backend_options& options)
    : Backend(configure(host.providers(MRF_INFERENCE_ID, name_or_auto(options.name), "backend"),
                        c_array(options.settings, options.setting_count, "settings")),
              name_or_auto(options.name) != "auto", Budget(options)) {}

std::optional<Backend> Backend::with(const std::shared_ptr<const Plugin>& rebuilt) const {
  Candidates candidates = candidates_;
  const auto old = std::find_if(candidates.begin(), candidates.end(), [&](const auto& candidate) {
    return std::string_view(candidate->name()) == rebuilt->name();
  });
  if (old == candidates.end()) return std::nullopt;
  if (!rebuilt->provides(MRF_INFERENCE_ID)) fail(MRF_INVALID, "{} is no longer a backend", rebuilt->name());
  *old = configure({rebuilt}, (*old)->settings()).front();
  return Backend(std::move(candidates), named_, budget_);
}

uint64_t Backend::worker_bytes() const {
  uint64_t most = 0;
  for (const auto& isolated : isolated_) most = std::max(most, isolated != nullptr ? isolated->worker_bytes() : 0);
  return most;
}

std::unique_ptr<Program> Backend::plan_with(size_t candidate, const mrf_problem& problem, Context context) const {
  const auto& configured = candidates_[candidate];
  const auto& isolated = isolated_[candidate];
  return std::make_unique<Program>(
      isolated != nullptr ? core::Provider{isolated.get(), configured->name(), nullptr, isolated.get(), isolated}
                          : provider_of(configured),
      problem, context);
}

std::unique_ptr<Program> Backend::plan(const mrf_problem& problem, Context context) const {
  return named_ ? plan_with(0, problem, context) : choose(problem, context);
}

// Approximate backends may need long to plan, so they are left in peace while an exact one may fit.
std::unique_ptr<Program> Backend::choose(const mrf_problem& problem, Context context) const {
  std::unique_ptr<Program> best;
  std::vector<std::string> refusals;  // From those that cannot answer at all.
  std::vector<std::string> excesses;
  std::vector<Error> faults;
  std::vector<size_t> declined;
  const auto consider = [&](size_t candidate, bool wants_exact) {
    mrf_problem asked = problem;
    asked.wants_exact = wants_exact ? 1 : 0;
    try {
      auto program = plan_with(candidate, asked, context);
      context.log(MRF_LOG_DEBUG, "auto: " + offer(*program));
      const double seconds = risks_time_limit(*program, budget_) ? 0 : problem.time_limit;
      if (std::string reason = excess(*program, seconds); !reason.empty()) excesses.push_back(reason);
      if (best == nullptr || preference(*program, budget_) < preference(*best, budget_)) best = std::move(program);
    } catch (const Error& error) {
      if (error.status() == MRF_STOPPED || error.status() == MRF_IMPOSSIBLE) throw;
      if (error.status() == MRF_UNSUPPORTED && wants_exact) return declined.push_back(candidate);
      if (error.status() == MRF_FAILED || error.status() == MRF_INVALID) faults.push_back(error);
      context.log(MRF_LOG_DEBUG, fmt::format("auto: passed over {}", error.what()));
      (error.status() == MRF_TOO_LARGE ? excesses : refusals).emplace_back(error.what());
    }
  };
  for (const size_t candidate : in_order_of_asking(candidates_, Graph(problem.graph))) {
    if (best == nullptr || !settles(*best, budget_)) consider(candidate, true);
  }
  if (problem.wants_exact == 0 && (best == nullptr || !suffices(*best, budget_))) {
    for (const size_t candidate : declined) consider(candidate, false);
  }

  if (best == nullptr && !faults.empty()) throw Error(faults.front());
  if (best == nullptr && excesses.empty())
    fail(MRF_UNSUPPORTED, "no backend can answer this ({})", fmt::join(refusals, "; "));
  if (best == nullptr || !excess(*best, budget_.overrun_factor() * problem.time_limit * context.threads()).empty()) {
    fail(MRF_TOO_LARGE, "no backend fits the budget ({}); raise the memory limit or the time limit",
         fmt::join(excesses, "; "));
  }
  context.log(MRF_LOG_DEBUG, fmt::format("auto: chose {}", best->name()));
  for (const Error& fault : faults) best->notes.warn(fmt::format("A backend was passed over: {}.", fault.what()));
  if (!best->is_exact()) {
    best->notes.warn(fmt::format("{}, from {}, because no exact backend fits: {}.", core::kApproximateAnswer,
                                 best->name(), fmt::join(excesses.empty() ? refusals : excesses, "; ")));
  }
  return best;
}

std::unique_ptr<Program> Backend::plan_within_budget(const mrf_problem& problem, Context context) const {
  std::unique_ptr<Program> program = plan(problem, context);
  const std::string reason = excess(*program, budget_.overrun_factor() * problem.time_limit * context.threads());
  if (reason.empty()) return program;
  const bool memory = program->bytes() > static_cast<double>(problem.memory_limit);
  fail(MRF_TOO_LARGE, "{}; raise the {} limit, or let the backend be auto", reason, memory ? "memory" : "time");
}

Programs::Programs(Backend chosen)
    : backend(std::move(chosen)),
      cache(
          [this](const mrf_problem& problem, Context context) { return backend.plan_within_budget(problem, context); },
          backend.budget().memory_limit) {}

}  // namespace mrf::runtime
