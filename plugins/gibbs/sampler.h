// One caller's chains and scratch memory, and the division of a query among them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plugins/gibbs/annealing.h"
#include "plugins/gibbs/ensemble.h"
#include "plugins/gibbs/search.h"
#include "plugins/gibbs/unseen.h"

namespace mrf::gibbs {

class Sampler {
 public:
  Sampler(const Program& program, uint32_t threads);

  void run(Context context, const mrf_query& query, mrf_answer& answer);

  Ensemble& ensemble() { return ensemble_; }

 private:
  const Program& program_;
  std::vector<int32_t> evidence_;
  Starts starts_;
  ChainStatistics statistics_;
  UnseenStates unseen_;
  Ensemble ensemble_;
  std::optional<Annealer> annealer_;
  std::optional<Search> search_;
};

}  // namespace mrf::gibbs
