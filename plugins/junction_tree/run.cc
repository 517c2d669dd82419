#include "plugins/junction_tree/run.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/log_space.h"
#include "plugins/junction_tree/pass.h"

namespace mrf::junction_tree {
namespace {

// The evidence for a slice, or nothing if the query's own rules that slice out.
std::optional<const int32_t*> slice_evidence(const Plan& plan, uint64_t slice, const Run& run) {
  const int32_t* given = run.query.evidence;
  if (plan.conditioned.empty()) return given;
  std::vector<int32_t>& evidence = run.state.slice;
  if (given != nullptr) {
    std::copy_n(given, evidence.size(), evidence.begin());
  } else {
    std::fill(evidence.begin(), evidence.end(), MRF_UNOBSERVED);
  }
  for (const uint32_t variable : plan.conditioned) {
    const std::span states = run.domains.states(variable);
    const auto state = static_cast<int32_t>(states[slice % states.size()]);
    if (evidence[variable] >= 0 && evidence[variable] != state) return std::nullopt;
    evidence[variable] = state;
    slice /= states.size();
  }
  return evidence.data();
}

// Mixes a slice into the Hessian product, by the law of total covariance. Returns false on underflow.
template <bool kLogs>
bool add_covariance(const Plan& plan, const Run& run, Pass<kLogs>& pass, double* arena, const int32_t* evidence,
                    double share, double rest) {
  const size_t entries = plan.leaves->model().entry_total();
  double* const counts = arena + 2 * plan.schedule->arena_size;  // Of the slices so far.
  double* const own_counts = counts + entries;
  double* const own_product = own_counts + entries;
  double* const product = run.answer.hessian_product;
  std::fill_n(own_product, entries, 0.0);
  for (const double sign : {1.0, -1.0}) {
    const Tangents<kLogs> tangents = {plan, arena,      arena + plan.schedule->arena_size, run.query.direction,
                                      sign, own_product};
    std::fill_n(own_counts, entries, 0.0);
    double log_measure = 0;
    pass.follow(&tangents);
    const bool is_done = pass.forward(run.query.log_tables, evidence, log_measure) == core::Outcome::kDone &&
                         pass.add_beliefs(MRF_COUNTS, {own_counts, 1}) == core::Outcome::kDone;
    pass.follow(nullptr);
    if (!is_done) return false;
    if (!kLogs) break;
  }
  if (rest == 0) {
    std::copy_n(own_counts, entries, counts);
    std::copy_n(own_product, entries, product);
    return true;
  }
  double apart = 0;
  for (size_t i = 0; i < entries; ++i) apart += (own_counts[i] - counts[i]) * run.query.direction[i];
  for (size_t i = 0; i < entries; ++i) {
    product[i] = rest * product[i] + share * own_product[i] + rest * share * apart * (own_counts[i] - counts[i]);
    counts[i] = rest * counts[i] + share * own_counts[i];
  }
  return true;
}

// After each slice the answer is right for the slices so far. A new slice has some share of their measure: it is mixed
// into the probabilities with that weight, and replaces each sample with that chance. Returns nothing on underflow.
template <bool kLogs>
std::optional<double> run_slices(const Plan& plan, const Run& run) {
  const mrf_outputs outputs = plan.outputs & run.query.outputs;
  core::Workspace workspace = {run.context, run.state.arena.data(), run.state.scratch};
  double* const arena = workspace.scratch + workspace.size.total(run.context.threads());
  Pass<kLogs> pass(plan, arena, workspace);

  double log_total = core::kLogZero;
  for (uint64_t slice = 0; slice < static_cast<uint64_t>(plan.slices); ++slice) {
    const std::optional<const int32_t*> evidence = slice_evidence(plan, slice, run);
    double log_measure = 0;
    const core::Outcome outcome =
        evidence ? pass.forward(run.query.log_tables, *evidence, log_measure) : core::Outcome::kImpossible;
    if (outcome == core::Outcome::kUnderflow) return std::nullopt;
    if (outcome == core::Outcome::kImpossible) continue;

    if (outputs == MRF_BEST) {
      if (log_measure > log_total) pass.choose_best(run.answer.best);
      log_total = std::max(log_total, log_measure);
      continue;
    }
    const bool is_first = log_total == core::kLogZero;
    const double share = is_first ? 1 : 1 / (1 + std::exp(log_total - log_measure));
    const double rest = is_first ? 0 : 1 / (1 + std::exp(log_measure - log_total));
    log_total = core::log_add(log_total, log_measure);
    if ((outputs & MRF_SAMPLES) != 0) {
      const Stream& stream = run.state.stream;
      pass.draw_samples({run.answer.samples, run.query.sample_count, stream.seed, stream.drawn, slice, share});
    } else if (outputs == MRF_HESSIAN_PRODUCT) {
      if (!add_covariance(plan, run, pass, arena, *evidence, share, rest)) return std::nullopt;
    } else if ((outputs & core::kBeliefs) != 0) {
      const core::BeliefSums sums(outputs, run.answer, share);
      plan.leaves->scale(sums, rest);
      if (!kLogs) core::UnderflowWatch::begin();
      if (pass.add_beliefs(outputs, sums) == core::Outcome::kUnderflow) return std::nullopt;
    }
  }
  return log_total;
}

}  // namespace

double run_plan(const Plan& plan, bool begin_with_logs, const Run& run) {
  const std::optional<double> scaled = begin_with_logs ? std::nullopt : run_slices<false>(plan, run);
  if (scaled) return *scaled;
  if (!begin_with_logs) run.context.diagnose("log_domain", 1);
  return *run_slices<true>(plan, run);
}

}  // namespace mrf::junction_tree
