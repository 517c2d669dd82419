#include "tests/properties/verdict.h"

#include <cmath>

#include "core/log_space.h"
#include "host/conformance/comparison.h"
#include "host/conformance/oracle.h"

namespace mrf::test {
namespace {

using conformance::Reply;
using conformance::require;

bool has(const Reply& reply, mrf_outputs outputs) { return (reply.answer.outputs & outputs) != 0; }

// Passing messages between small clusters may overlook a contradiction that runs round a loop.
bool settles_possibility(const MaybeReply& reply, bool possible) {
  require(reply || !possible, "it calls possible evidence impossible");
  require(!reply || possible || reply->answer.quality != MRF_EXACT, "it has an exact answer to impossible evidence");
  return !possible;
}

// Without standard errors, "converged" only says that the iteration settled, and nothing of how near the truth.
bool states_its_accuracy(const Reply& reply) {
  return reply.answer.quality == MRF_EXACT || has(reply, MRF_MARGINAL_ERRORS | MRF_LOG_Z_ERROR | MRF_SAMPLES);
}

void require_same(const char* name, const std::vector<double>& got, const std::vector<double>& right, double allowed) {
  require(got.size() == right.size(), "`{}` has {} values, and not {}", name, got.size(), right.size());
  for (size_t i = 0; i < got.size(); ++i) {
    require(std::abs(got[i] - right[i]) <= allowed, "{}[{}] is {:.12g}, and not {:.12g}", name, i, got[i], right[i]);
  }
}

void require_own_measures(const Trial& trial, const Reply& reply, double rounding) {
  const conformance::Case model = trial.to_case();
  const auto log_measure = [&](const std::vector<int32_t>& rows, size_t row) {
    return model.graph().log_measure(model.log_tables.data(), &rows[row * trial.evidence.size()]);
  };
  for (size_t rank = 0; trial.question.maximised.empty() && rank < reply.best_log_measures.size(); ++rank) {
    require(std::abs(log_measure(reply.best, rank) - reply.best_log_measures[rank]) <= rounding,
            "best_log_measures[{}] is not that of its assignment", rank);
  }
  for (size_t row = 0; row < trial.question.sample_count; ++row) {
    require(log_measure(reply.samples, row) > core::kLogZero, "sample {} has measure zero", row);
  }
}

void require_within_errors(const Reply& reply, const Reply& right) {
  require(!has(reply, MRF_LOG_Z_ERROR) ||
              std::abs(reply.answer.log_z - right.answer.log_z) <= 0.01 + 6 * reply.answer.log_z_error,
          "log_z is {} ± {}, and should be {}", reply.answer.log_z, reply.answer.log_z_error, right.answer.log_z);
  for (size_t i = 0; i < reply.marginal_errors.size(); ++i) {
    require(std::abs(reply.marginals[i] - right.marginals[i]) <= 0.01 + 6 * reply.marginal_errors[i],
            "marginals[{}] is {} ± {}, and should be {}", i, reply.marginals[i], reply.marginal_errors[i],
            right.marginals[i]);
  }
}

}  // namespace

void require_as_brute_force(const Trial& trial, const MaybeReply& reply) {
  const conformance::Case model = trial.to_case();
  bool possible = false;
  conformance::for_each_assignment(model, [&](const auto&, double log) { possible |= log > core::kLogZero; });
  if (settles_possibility(reply, possible)) return;
  Reply claim = *reply;
  if (!states_its_accuracy(claim)) claim.answer.quality = MRF_UNCONVERGED;
  // With log Z's error alone, nothing is claimed of the probabilities.
  const bool vouches = has(claim, MRF_MARGINAL_ERRORS | MRF_SAMPLES);
  conformance::require_as_stated(model, trial.question, claim, {.error = vouches ? 0.0 : 1.0});
}

void require_as_reference(const Trial& trial, const MaybeReply& reply, const MaybeReply& reference) {
  if (settles_possibility(reply, reference.has_value())) return;
  conformance::require_well_formed(trial.to_case(), trial.question, *reply);
  const mrf_answer& answer = reply->answer;
  const double log_z = reference->answer.log_z;
  const double rounding = 1e-8 + 1e-11 * std::abs(log_z);
  require_own_measures(trial, *reply, rounding);
  require(!has(*reply, MRF_LOG_Z_LOWER_BOUND) || answer.log_z_lower_bound <= log_z + rounding,
          "log_z_lower_bound is {}, and log Z is {}", answer.log_z_lower_bound, log_z);
  require(!has(*reply, MRF_LOG_Z_UPPER_BOUND) || answer.log_z_upper_bound >= log_z - rounding,
          "log_z_upper_bound is {}, and log Z is {}", answer.log_z_upper_bound, log_z);
  require(!has(*reply, MRF_BEST_UPPER_BOUND) || answer.best_upper_bound >= reference->best_log_measures[0] - rounding,
          "best_upper_bound is below the best log measure");
  if (answer.quality == MRF_CONVERGED) require_within_errors(*reply, *reference);
  if (answer.quality != MRF_EXACT) return;
  if (has(*reply, MRF_LOG_Z)) require_same("log_z", {answer.log_z}, {log_z}, rounding);
  require_same("marginals", reply->marginals, reference->marginals, rounding);
  require_same("counts", reply->counts, reference->counts, rounding);
  require_same("hessian_product", reply->hessian_product, reference->hessian_product,
               rounding * static_cast<double>(trial.factors.size()));
  require_same("joints", reply->joints, reference->joints, rounding);
  require_same("best_log_measures", reply->best_log_measures, reference->best_log_measures, rounding);
}

}  // namespace mrf::test
