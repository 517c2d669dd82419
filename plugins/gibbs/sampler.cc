#include "plugins/gibbs/sampler.h"

#include <algorithm>
#include <bit>

#include "plugins/gibbs/sampling_run.h"

namespace mrf::gibbs {

Sampler::Sampler(const Program& program, uint32_t threads)
    : program_(program),
      evidence_(program.graph.variable_count),
      starts_(program),
      statistics_((program.problem.outputs & kFromChains) != 0 ? program.graph.state_total() : 0, program.sizes),
      unseen_(program),
      ensemble_(program, threads) {
  if ((program.problem.outputs & MRF_LOG_Z) != 0) annealer_.emplace(program, threads);
  if ((program.problem.outputs & MRF_BEST) != 0) search_.emplace(program, threads);
}

void Sampler::run(Context context, const mrf_query& query, mrf_answer& answer) {
  constexpr double kPlannedShare = 0.8;  // Of the time limit, since costs are only guessed.
  for (size_t v = 0; v < evidence_.size(); ++v)
    evidence_[v] = query.evidence != nullptr ? query.evidence[v] : MRF_UNOBSERVED;
  const Target target{query.log_tables, evidence_.data()};
  Continuation& continuation = ensemble_.continuation;
  const bool continues = query.continues != 0 && continuation.method != Method::kNeverRun;
  if (!continues) continuation = {.random = core::Random(query.seed)};
  const int32_t* const start = continues ? nullptr : query.start;
  starts_.set_target(target);
  if (start != nullptr) starts_.check(start);

  const bool uses_chains = (query.outputs & kFromChains) != 0;
  const int annealings = std::popcount(query.outputs & kAnnealed);
  const double seconds = kPlannedShare * program_.problem.time_limit / program_.problem.run_count /
                         std::max(1, annealings + (uses_chains ? 1 : 0));
  bool converged = true;
  answer.outputs = query.outputs;
  if (uses_chains) {
    converged &= SamplingRun(context, program_, target, ensemble_, starts_, statistics_, unseen_, seconds)
                     .answer(query, continues, answer);
  }
  if ((query.outputs & MRF_LOG_Z) != 0) {
    annealer_->set_target(context, target, starts_, start, seconds / 2, continuation.random);
    converged &= annealer_->estimate_log_z(context, seconds, answer);
  }
  if ((query.outputs & MRF_BEST) != 0) {
    converged &= search_->find_best(context, target, starts_, start, seconds, continuation.random, answer);
  }
  answer.quality = converged ? MRF_CONVERGED : MRF_UNCONVERGED;
}

}  // namespace mrf::gibbs
