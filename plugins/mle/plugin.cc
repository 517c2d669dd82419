// The trainer for tables of data.
#include "mrf/plugin.hpp"

#include "core/training/train.h"
#include "plugins/mle/methods.h"

namespace mrf::mle {
namespace {

class Mle {
 public:
  static constexpr const char* kName = "mle";
  static constexpr const char* kVersion = MRF_VERSION;
  static constexpr const char* kSummary = "Fits a network to a table of data by maximum likelihood";
  enum Option : size_t { kMethod, kRestarts };
  static constexpr std::array kOptions = {
      plugin::choice_option("method", "auto", "auto|lbfgs|ipf|pseudo|stochastic",
                            "How to fit; auto takes lbfgs where exact inference fits the limits"),
      plugin::integer_option("restarts", nullptr, 0, 1e6,
                             "Starts to try where cells are missing; by default up to 10 with a hidden variable"),
  };

  // About one pass over the rows for each of a hundred iterations.
  static mrf_training_estimate estimate(const plugin::Job& job, plugin::Context /*context*/) {
    const plugin::Example data = table_of(job);
    return {sizeof(mrf_training_estimate), 1e-7 * static_cast<double>(data.row_count) * data.graph->factor_count};
  }

  static void train(plugin::Job job, plugin::Context context, mrf_outcome& outcome) {
    table_of(job);
    if (job.tolerance == 0) job.tolerance = core::kDefaultTolerance;
    Job table = {job};
    if (job.options[kRestarts].text != nullptr) table.restarts = static_cast<uint64_t>(job.options[kRestarts].number);
    fit(static_cast<Method>(static_cast<int>(job.options[kMethod].number)), context, table, outcome);
  }

 private:
  static plugin::Example table_of(const plugin::Job& job) {
    if (job.conditional != 0 || job.example_count != 1 || job.held_out_count > 1) {
      throw Error(MRF_UNSUPPORTED, "it fits one network to a table, and not conditional models");
    }
    return plugin::Example(job.examples[0]);
  }
};

}  // namespace
}  // namespace mrf::mle

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<mrf::mle::Mle>(); }
