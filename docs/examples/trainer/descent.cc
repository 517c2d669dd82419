// A trainer by gradient descent. Each iteration tries
//
//   w' = w - rate * (the gradient of the objective at w),
//
// and halves the rate until that lowers the objective. The core supplies the likelihood, from whichever backend the
// job brings, and the loop that reports, saves checkpoints and stops.
#include <core/training/train.h>

#include <mrf/plugin.hpp>

namespace {

using namespace mrf::core;
using mrf::plugin::Job;

class GradientDescent : public Optimiser {
 public:
  GradientDescent(Context context, const Job& job, Loss& loss)
      : context_(context),
        loss_(loss),
        penalty_{.l2 = job.l2},
        rate_(job.options[0].number),
        plateau_(job.tolerance > 0 ? job.tolerance : 1e-8, 10) {}

  void start(std::vector<double> weights) override { here_ = evaluate(std::move(weights)); }

  std::optional<mrf_ending> step() override {
    for (double rate = rate_; rate > 1e-20; rate /= 2) {
      std::vector<double> weights = here_.weights;
      for (size_t i = 0; i < weights.size(); ++i) weights[i] -= rate * penalty_.slope(weights[i], here_.gradient[i]);
      Point there = evaluate(std::move(weights));
      if (there.evaluation.objective > here_.evaluation.objective) continue;
      here_ = std::move(there);
      rate_ = 1.5 * rate;
      if (plateau_.reached(here_.evaluation.objective)) return MRF_ENDED_CONVERGED;
      return std::nullopt;
    }
    return MRF_ENDED_STALLED;
  }

  std::span<const double> weights() const override { return here_.weights; }
  Evaluation evaluation() const override { return here_.evaluation; }

  // Both saves and restores a checkpoint.
  void transfer(Archive& archive) override {
    archive(here_.weights, here_.gradient, here_.evaluation, rate_);
    plateau_.transfer(archive);
  }

 private:
  struct Point {
    std::vector<double> weights;
    std::vector<double> gradient;  // Of the loss, without the penalty.
    Evaluation evaluation;
  };

  Point evaluate(std::vector<double> weights) {
    std::vector<double> gradient(weights.size());
    const double loss = loss_.evaluate(weights, gradient);
    const Evaluation evaluation = evaluate_objective(context_, penalty_, weights, loss, gradient);
    return {std::move(weights), std::move(gradient), evaluation};
  }

  Context context_;
  Loss& loss_;
  Penalty penalty_;
  double rate_;
  Plateau plateau_;
  Point here_;
};

struct Descent {
  static constexpr const char* kName = "descent";
  static constexpr const char* kVersion = "0.1.0";
  static constexpr const char* kSummary = "Maximum likelihood by gradient descent";
  static constexpr std::array kOptions = {
      mrf::plugin::real_option("rate", "0.01", 1e-12, 1e6, "The first step's rate")};

  // With no trainer named, the host takes the quickest.
  static mrf_training_estimate estimate(const Job& job, Context /*context*/) {
    if (job.l1 > 0) throw mrf::Error(MRF_UNSUPPORTED, "it has no l1 penalty");
    return {.size = sizeof(mrf_training_estimate), .seconds = 3600};
  }

  static void train(const Job& job, Context context, mrf_outcome& outcome) {
    const auto likelihood = plan_smooth_likelihood(context, job);
    if (likelihood == nullptr) throw mrf::Error(MRF_UNSUPPORTED, "it needs a backend that gives log Z without noise");
    GradientDescent optimiser(context, job, *likelihood);
    const Method method = {"descent", optimiser, held_out_likelihood(context, job)};
    run_training_loop(context, job, method, given_start(job), outcome);
    outcome.quality = likelihood->quality();
  }
};

}  // namespace

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<Descent>(); }
