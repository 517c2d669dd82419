// The trainer's options, which all belong to its warm-up.
#pragma once

#include <array>

#include "mrf/plugin.hpp"

namespace mrf::crf {

inline constexpr std::array kOptions = {
    plugin::integer_option("warm_up_passes", "12", 0, 100,
                           "Passes of stochastic descent before L-BFGS; 0 for no warm-up"),
    plugin::integer_option("warm_up_batch", "16", 1, 4096, "Examples of average size in each step of those passes"),
    plugin::real_option("warm_up_final_rate", "0.1", 1e-6, 1,
                        "The share of the first step's rate that the last one has"),
    plugin::integer_option("hessian_block", "1024", 0, 4096, "The most weights whose Hessian is estimated whole"),
    plugin::real_option("hessian_ridge", "0.03", 1e-6, 1e6,
                        "The share of the diagonal guess that is added to that block"),
};

struct Settings {
  explicit Settings(const plugin::Job& job)
      : passes(static_cast<size_t>(job.options[0].number)),
        batch_size(static_cast<size_t>(job.options[1].number)),
        final_rate(job.options[2].number),
        block_size(static_cast<size_t>(job.options[3].number)),
        block_ridge(job.options[4].number) {}

  size_t passes;
  size_t batch_size;
  double final_rate;
  size_t block_size;
  double block_ridge;
};

}  // namespace mrf::crf
