// The rules of the training interface. The backend is the brute-force oracle.
#include <algorithm>
#include <cmath>
#include <ctime>
#include <future>
#include <numeric>

#include "core/training/objective.h"
#include "core/units.h"
#include "host/conformance/check/trial_process.h"
#include "host/conformance/check/trials.h"
#include "host/conformance/driver.h"
#include "host/conformance/training_case.h"

namespace mrf::conformance {
namespace {

// A trainer, and a job whose rows are drawn from the trial's model.
class TrainingTrial {
 public:
  struct Form {
    bool conditional = false;
    double missing = 0;
    uint32_t threads = 1;
  };

  TrainingTrial(const mrf_plugin& plugin, const Trial& trial, Form form)
      : data(form.conditional ? TrainingCase::random(trial.seed, 12, form.missing, &trial.model)
                              : TrainingCase::table(trial.model, trial.seed, 100, form.missing)),
        job(data.job()),
        context(form.threads),
        trainer_(static_cast<const mrf_training*>(plugin.find(MRF_TRAINING_ID))),
        options_(option_values(plugin, {})) {
    job.conditional = form.conditional ? 1 : 0;
    job.options = options_.data();
    job.seed = trial.seed;
    job.l2 = 0.5;
    job.tolerance = 1e-9;
  }

  Trained train() {
    GuardedStruct<mrf_training_estimate> cost("estimate", false);
    context.check(trainer_->estimate(trainer_, context.get(), &job, cost.get()));
    require(cost.contents().seconds >= 0, "the estimate's `seconds` is {}", cost->seconds);
    Trained result = trained(
        job, [&](mrf_outcome& outcome) { context.check(trainer_->train(trainer_, context.get(), &job, &outcome)); });
    for (size_t i = 0; i < result.weights.size(); ++i) {
      require(result.weights[i] != kUnwritten, "it left weights[{}] unwritten", i);
      require(std::isfinite(result.weights[i]), "weights[{}] is {}", i, result.weights[i]);
    }
    const mrf_outcome& outcome = result.outcome;
    require(outcome.ending >= MRF_ENDED_CONVERGED && outcome.ending <= MRF_ENDED_STALLED, "`ending` is {}",
            outcome.ending);
    require(outcome.method != nullptr, "`method` is NULL");
    return result;
  }

  double objective(const std::vector<double>& weights) const {
    const core::Penalty penalty{job.l1, job.l2};
    return std::transform_reduce(weights.begin(), weights.end(), data.negative_log_likelihood(weights), std::plus(),
                                 penalty);
  }

  // The most that a step along one weight takes off the objective.
  double greatest_fall(std::vector<double> weights, double step) const {
    const double here = objective(weights);
    double fall = 0;
    for (double& weight : weights) {
      const double middle = weight;
      for (const double moved : {middle - step, middle + step}) {
        weight = moved;
        fall = std::max(fall, here - objective(weights));
      }
      weight = middle;
    }
    return fall;
  }

  TrainingCase data;
  plugin::Job job;
  RecordingContext context;

 private:
  const mrf_training* trainer_;
  std::vector<mrf_value> options_;
};

using Exercise = void (*)(const mrf_plugin&, const Trial&, TrainingTrial::Form);

auto on_each_form(Exercise exercise, double missing = 0) {
  return [=](const mrf_plugin& plugin, const Trial& trial) {
    const bool table = supported("on a table", [&] { exercise(plugin, trial, {false, missing}); });
    return supported("on conditional examples", [&] { exercise(plugin, trial, {true, missing}); }) || table;
  };
}

bool agrees(double figure, double truth) { return std::abs(figure - truth) <= 1e-6 * (1 + std::abs(truth)); }

// A wrong penalty would pass for a stand-in, so the usual slips are looked for.
void require_true_penalty(const mrf_job& job, const std::vector<double>& weights, double objective, double loss) {
  const auto fits = [&](core::Penalty penalty) {
    return agrees(objective, std::transform_reduce(weights.begin(), weights.end(), loss, std::plus(), penalty));
  };
  require(fits({job.l1, job.l2}) || !(fits({0, job.l2}) || fits({job.l1, 0}) || fits({job.l1, job.l2 / 2})),
          "its objective has another penalty than l1 * sum |w| + l2 * sum w^2");
}

// A trainer whose objective is the true one must reach its optimum. One with a stand-in need only improve a table's
// fit.
void require_optimum(TrainingTrial& training) {
  const auto [outcome, weights] = training.train();
  const double log_likelihood = -training.data.negative_log_likelihood(weights);
  const double objective = training.objective(weights);
  if (!std::isnan(outcome.log_likelihood) && outcome.quality == MRF_EXACT) {
    require(agrees(outcome.log_likelihood, log_likelihood),
            "log_likelihood is {:.10g}, and at its weights it is {:.10g}", outcome.log_likelihood, log_likelihood);
  }
  require_true_penalty(training.job, weights, outcome.objective, -log_likelihood);
  if (outcome.ending == MRF_ENDED_CONVERGED && agrees(outcome.objective, objective)) {
    const double fall = training.greatest_fall(weights, 0.02);
    require(fall < 1e-4, "it says that it converged, and a step along one weight lowers the objective by {:.2g}", fall);
  } else if (training.job.conditional == 0) {
    const std::vector<double> zeros(weights.size());
    require(objective < training.objective(zeros) || training.greatest_fall(zeros, 0.2) < 1,
            "its weights fit no better than zeros: the objective is {:.6g} against {:.6g}", objective,
            training.objective(zeros));
  }
}

void fills_outcome(const mrf_plugin& plugin, const Trial& trial, TrainingTrial::Form form) {
  TrainingTrial(plugin, trial, form).train();
}

void finds_optimum(const mrf_plugin& plugin, const Trial& trial, TrainingTrial::Form form) {
  TrainingTrial training(plugin, trial, form);
  require_optimum(training);
}

void finds_sparse_optimum(const mrf_plugin& plugin, const Trial& trial, TrainingTrial::Form form) {
  TrainingTrial training(plugin, trial, form);
  training.job.l1 = 1;
  require_optimum(training);
}

void counts_iterations(const mrf_plugin& plugin, const Trial& trial, TrainingTrial::Form form) {
  TrainingTrial training(plugin, trial, form);
  training.job.max_iterations = 3;
  const uint64_t iterations = training.train().outcome.iterations;
  const std::vector<mrf_iteration>& reports = training.data.iterations;
  require(iterations <= 3, "it took {} iterations with a limit of 3", iterations);
  require(reports.size() == iterations, "it took {} iterations and reported {}", iterations, reports.size());
  for (size_t index = 0; index < reports.size(); ++index) {
    require(reports[index].number == index + 1, "report {} has the number {}", index + 1, reports[index].number);
  }
}

void trains_alike(const mrf_plugin& plugin, const Trial& trial, TrainingTrial::Form form) {
  const auto weights_with = [&](uint32_t threads) {
    return TrainingTrial(plugin, trial, {form.conditional, form.missing, threads}).train().weights;
  };
  const std::vector<double> first = weights_with(1);
  require(first == weights_with(1), "the same job gave other weights the second time");
  require(first == weights_with(3), "three threads gave other weights than one");
}

void keeps_jobs_apart(const mrf_plugin& plugin, const Trial& trial, TrainingTrial::Form form) {
  const auto weights_for = [&](uint64_t seed) {
    return TrainingTrial(plugin, {trial.model, seed}, form).train().weights;
  };
  const auto train_again = [&](uint64_t seed, const std::vector<double>& alone) {
    const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 25;
    do {
      require(weights_for(seed) == alone, "its weights changed when another job ran at the same time");
    } while (std::clock() < end);
  };
  const std::vector<double> alone = weights_for(trial.seed);
  auto other = std::async(std::launch::async, train_again, trial.seed + 1, weights_for(trial.seed + 1));
  train_again(trial.seed, alone);
  other.get();
}

void stops_training(const mrf_plugin& plugin, const Trial& trial, TrainingTrial::Form form) {
  TrainingTrial training(plugin, trial, form);
  training.data.after_iteration = [&] { training.context.cancelled = true; };
  const StopDeadline deadline(1.5);
  const mrf_outcome outcome = training.train().outcome;
  require(training.data.iterations.size() <= 2, "it went on for {} iterations after `should_stop` said to stop",
          training.data.iterations.size() - 1);
  require(outcome.ending != MRF_ENDED_AT_LIMIT, "`ending` is not MRF_ENDED_INTERRUPTED");
}

void resumes(const mrf_plugin& plugin, const Trial& trial, TrainingTrial::Form form) {
  TrainingTrial training(plugin, trial, form);
  training.job.max_iterations = 4;
  const Trained unbroken = training.train();
  training.job.max_iterations = 2;
  if (training.train().outcome.ending != MRF_ENDED_AT_LIMIT) return;
  const std::vector<uint8_t> checkpoint = training.data.checkpoint;
  require(!checkpoint.empty(), "it made no checkpoint at the end, though the job wants them");
  training.job.max_iterations = 4;
  training.job.resume = checkpoint.data();
  training.job.resume_length = checkpoint.size();
  training.data.iterations.clear();
  const Trained resumed = training.train();
  require(training.data.iterations.empty() || training.data.iterations.front().number == 3,
          "after a checkpoint at iteration 2, its next iteration was not number 3");
  require(std::equal(resumed.weights.begin(), resumed.weights.end(), unbroken.weights.begin(), agrees),
          "a resumed run gave other weights than one that was not broken off");
  training.job.resume_length = 1;
  require(status_of([&] { training.train(); }) == MRF_INVALID,
          "it did not return MRF_INVALID for a checkpoint cut short");
}

void trains_within_memory(const mrf_plugin& plugin, const Trial& trial, TrainingTrial::Form form) {
  constexpr double kOverhead = 8 << 20;
  TrainingTrial training(plugin, trial, form);
  training.job.memory_limit = 16 << 20;
  const double before = peak_bytes();
  training.train();
  const auto limit = static_cast<double>(training.job.memory_limit);
  require(peak_bytes() - before <= limit + kOverhead, "it took {} with a limit of {}",
          core::say_bytes(peak_bytes() - before), core::say_bytes(limit));
}

}  // namespace

Rules trainer_rules(uint64_t seed) {
  const auto models = [&](size_t count, Traits traits = {}) { return small_trials(seed += 1000, count, traits, 4); };
  return {
      {"outcome", "Every weight is written, and nothing else is.", "options", on_each_form(fills_outcome), models(4),
       true},
      {"optimum", "The weights minimise the objective, and the figures are those of the weights.", "outcome",
       on_each_form(finds_optimum), models(8)},
      {"zeros and ties", "The base may have zeros, and factors may share a table.", "optimum",
       on_each_form(finds_optimum), models(4, {.zeros = true, .ties = true})},
      {"missing cells", "What a row leaves unobserved is summed out.", "optimum", on_each_form(finds_optimum, 0.2),
       models(4)},
      {"l1 penalty", "The objective includes l1.", "optimum", on_each_form(finds_sparse_optimum), models(4)},
      {"iterations", "Each iteration is reported, up to `max_iterations`.", "outcome", on_each_form(counts_iterations),
       models(2)},
      {"repeatable training", "One job gives one outcome, whatever the number of threads.", "outcome",
       on_each_form(trains_alike), models(4)},
      {"concurrent jobs", "Jobs run at once, on different threads.", "repeatable training",
       on_each_form(keeps_jobs_apart), models(2)},
      {"cancelled training", "Told to stop, it soon gives the best weights so far.", "outcome",
       on_each_form(stops_training), models(2)},
      {"checkpoints", "A run that resumes from a checkpoint goes on as it would have.", "repeatable training",
       on_each_form(resumes), models(4)},
      {"training memory", "It takes no more than the limit.", "outcome", on_each_form(trains_within_memory), models(2)},
  };
}

}  // namespace mrf::conformance
