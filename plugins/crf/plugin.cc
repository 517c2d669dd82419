// The trainer for conditional random fields. The shape of the examples only decides which backend is fastest.
#include "mrf/plugin.hpp"

#include "core/training/train.h"
#include "plugins/crf/settings.h"
#include "plugins/crf/train.h"

namespace mrf::crf {
namespace {

class Crf {
 public:
  static constexpr const char* kName = "crf";
  static constexpr const char* kVersion = MRF_VERSION;
  static constexpr const char* kSummary = "Trains a conditional random field by maximum likelihood";
  static constexpr auto kOptions = crf::kOptions;

  // About one pass over the attributes for each of a hundred iterations.
  static mrf_training_estimate estimate(const plugin::Job& job, plugin::Context /*context*/) {
    require_conditional(job);
    double attributes = 0;
    for (const mrf_example* example : job.training_examples()) {
      const uint64_t* starts = example->attribute_starts;
      attributes += static_cast<double>(starts[example->graph->table_count] - starts[0]);
    }
    return {sizeof(mrf_training_estimate), 1e-6 * attributes};
  }

  static void train(plugin::Job job, plugin::Context context, mrf_outcome& outcome) {
    require_conditional(job);
    if (job.tolerance == 0) job.tolerance = core::default_conditional_tolerance(largest_value(job));
    train_by_likelihood(context, job, outcome);
  }

 private:
  static double largest_value(const plugin::Job& job) {
    double largest = 0;
    for (const mrf_example* example : job.training_examples()) {
      if (example->values == nullptr) continue;
      const uint64_t* starts = example->attribute_starts;
      for (uint64_t at = starts[0]; at < starts[example->graph->table_count]; ++at)
        largest = std::max(largest, std::abs(example->values[at]));
    }
    return largest;
  }

  static void require_conditional(const plugin::Job& job) {
    if (job.conditional == 0) throw Error(MRF_UNSUPPORTED, "it trains only conditional models");
  }
};

}  // namespace
}  // namespace mrf::crf

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<mrf::crf::Crf>(); }
