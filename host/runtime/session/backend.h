// The user's choice of backend: one plugin, or `auto`, which chooses from the plugins' own estimates.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/execution/program_cache.h"
#include "host/runtime/call.h"
#include "host/runtime/isolation.h"
#include "host/runtime/session/budget.h"

namespace mrf::runtime {

using core::Program;

// The plugin, in this process.
core::Provider provider_of(std::shared_ptr<const Configured> backend);

class Backend {
 public:
  // With `named`, there is one candidate and the user asked for it.
  Backend(Candidates candidates, bool named, const Budget& budget);

  // From the options alone, when backends are the only plugins in use.
  Backend(const Host& host, const mrf_backend_options& options);

  // The same choice with the same settings, but with a plugin's new build; or nothing if that plugin has no part in it.
  std::optional<Backend> with(const std::shared_ptr<const Plugin>& rebuilt) const;

  // As mrf_session_worker_bytes.
  uint64_t worker_bytes() const;

  bool is_named() const { return named_; }
  const Budget& budget() const { return budget_; }

  // The chosen plugin's program, not yet compiled. A named plugin's may be over the budget.
  std::unique_ptr<Program> plan(const mrf_problem& problem, Context context) const;

  // The same, but it throws, with the figures, if the program is over the budget.
  std::unique_ptr<Program> plan_within_budget(const mrf_problem& problem, Context context) const;

 private:
  std::unique_ptr<Program> choose(const mrf_problem& problem, Context context) const;
  std::unique_ptr<Program> plan_with(size_t candidate, const mrf_problem& problem, Context context) const;

  Candidates candidates_;
  std::vector<std::shared_ptr<const IsolatedInference>> isolated_;  // For each candidate; null without isolation.
  bool named_;
  Budget budget_;
};

// A backend, and the programs that it has planned.
struct Programs {
  explicit Programs(Backend chosen);

  const Backend backend;
  core::ProgramCache cache;
};

// "auto" for none.
inline std::string_view name_or_auto(const char* name) { return name != nullptr ? name : "auto"; }

}  // namespace mrf::runtime
