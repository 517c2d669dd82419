#include "host/learning/train.h"

#include <fmt/ranges.h>

#include "core/training/feature_map.h"
#include "host/learning/external_objective.h"
#include "host/learning/job_check.h"
#include "host/learning/scaled_job.h"
#include "host/learning/trainer_backend.h"
#include "host/learning/training_listener.h"
#include "host/runtime/arguments.h"
#include "mrf/library.hpp"

namespace mrf::runtime {
namespace {

// A trainer's interface, in our layout and whole.
struct TrainerCalls : mrf_training {
  explicit TrainerCalls(const Configured& trainer)
      : mrf_training(), self(trainer.plugin().find<mrf_training>(MRF_TRAINING_ID)) {
    if (self != nullptr) static_cast<mrf_training&>(*this) = read_sized(self);
    if (!estimate || !train) fail(MRF_FAILED, "{}: its training interface lacks a function", trainer.name());
  }

  const mrf_training* self;
};

plugin::Job job_from(const mrf_training_data& data, const mrf_training_options& options, const Budget& budget) {
  const mrf_job job = {.size = sizeof(mrf_job),
                       .conditional = data.conditional,
                       .features = data.features,
                       .example_count = data.example_count,
                       .examples = data.examples,
                       .held_out_count = data.held_out_count,
                       .held_out = data.held_out,
                       .l1 = options.l1,
                       .l2 = options.l2,
                       .tolerance = options.tolerance,
                       .max_iterations = options.max_iterations,
                       .patience = options.patience,
                       .seed = options.seed,
                       .start = data.start,
                       .memory_limit = budget.memory_limit,
                       .time_limit = budget.planned_seconds,
                       .wants_checkpoints = options.checkpoint != nullptr ? 1 : 0,
                       .pseudo_count = options.pseudo_count};
  const plugin::Job view(&job);
  check_job(view);
  if (data.conditional != 0 && options.pseudo_count != 0)
    fail(MRF_INVALID, "a conditional random field takes no pseudo-count; give it l1 or l2");
  if (options.resume != 0 && options.checkpoint == nullptr) fail(MRF_INVALID, "resuming needs a checkpoint file");
  return view;
}

const Configured& quickest(const Candidates& trainers, plugin::Job job, Context context) {
  const Configured* best = nullptr;
  double least = 0;
  std::vector<std::string> refusals;
  for (const auto& trainer : trainers) {
    Notes unheard;
    const CallContext noting(context, unheard);
    auto cost = sized<mrf_training_estimate>();
    job.options = trainer->values();
    try {
      const TrainerCalls calls(*trainer);
      noting.check(calls.estimate(calls.self, noting.get(), &job, &cost), trainer->name());
    } catch (const Error& error) {
      if (trainers.size() == 1 || error.status() == MRF_STOPPED || error.status() == MRF_IMPOSSIBLE) throw;
      refusals.emplace_back(error.what());
      continue;
    }
    if (best != nullptr && !(cost.seconds < least)) continue;
    best = trainer.get();
    least = cost.seconds;
  }
  if (best == nullptr) fail(MRF_UNSUPPORTED, "no trainer can do this job ({})", fmt::join(refusals, "; "));
  return *best;
}

// The sentence for a run that fell short, or none.
const char* shortfall(mrf_ending ending) {
  switch (ending) {
    case MRF_ENDED_CONVERGED:
    case MRF_ENDED_EARLY:
      return nullptr;
    case MRF_ENDED_AT_LIMIT:
      return "Training has not converged: it reached the limit on iterations.";
    case MRF_ENDED_INTERRUPTED:
      return "Training has not converged: it was cancelled or ran out of time. These are the best weights so far.";
    default:
      return "Training has not converged: it found no further step that helps. The backend may be too rough.";
  }
}

std::unique_ptr<OwnedReport> report_of(const plugin::Job& job, const mrf_outcome& outcome, const char* trainer,
                                       const TrainerBackend& backend, Notes notes) {
  if (const char* sentence = shortfall(outcome.ending)) notes.warn(sentence);
  if (outcome.quality == MRF_UNCONVERGED) notes.warn("The backend had not converged in the last iteration.");
  auto report = std::make_unique<OwnedReport>();
  const char* const* names =
      report->names.assign({trainer, outcome.method != nullptr ? outcome.method : "", backend.used()});
  const double row_weight = core::total_row_weight(job.training_examples());
  if (row_scale_for(job) != 1 && 10 * std::max(job.l1, job.l2) > row_weight) {
    notes.warn(fmt::format(
        "The penalty outweighs the rows, whose weights sum to only {:.3g}. Scale it as they are scaled.", row_weight));
  }
  const double held_out_weight = core::total_row_weight(job.held_out_examples());
  static_cast<mrf_training_report&>(*report) = {
      .size = sizeof(mrf_training_report),
      .ending = outcome.ending,
      .trainer = names[0],
      .method = names[1],
      .backend = names[2],
      .weight_count = job.features->weight_count,
      .iterations = outcome.iterations,
      .objective = outcome.objective,
      .row_weight = row_weight,
      .mean_log_likelihood = outcome.log_likelihood / row_weight,
      .quality = outcome.quality,
      .moment_gap = outcome.moment_gap,
      .held_out_row_weight = held_out_weight,
      .mean_held_out = held_out_weight > 0 ? outcome.held_out / held_out_weight : NAN,
      .held_out_is_pseudo = outcome.held_out_is_pseudo,
      .directed = job.children != nullptr ? outcome.directed : 0};
  for (const std::string& sentence : notes.warnings) report->warn(sentence);
  return report;
}

// A plugin's training, or the loop over a caller's objective.
struct Trainer {
  const char* name;
  std::function<void(const CallContext&, plugin::Job, mrf_outcome&)> train;
};

Trainer trainer_from(const Configured& plugin) {
  return {plugin.name(), [&plugin](const CallContext& noting, plugin::Job job, mrf_outcome& outcome) {
            const TrainerCalls calls(plugin);
            job.options = plugin.values();
            noting.check(calls.train(calls.self, noting.get(), &job, &outcome), plugin.name());
          }};
}

Trainer trainer_from(const Objective& objective) {
  return {"shards", [&objective](const CallContext& noting, const plugin::Job& job, mrf_outcome& outcome) {
            minimise(Context(noting.get()), job, objective, outcome);
          }};
}

void warn_of_idle_options(const Candidates& trainers, std::string_view chosen, Notes& notes) {
  for (const auto& other : trainers) {
    if (other->name() == chosen) continue;
    for (const mrf_setting& setting : other->settings()) {
      notes.warn(
          fmt::format("The option {}.{} has no effect, since the trainer is {}.", other->name(), setting.key, chosen));
    }
  }
}

// Runs it with its checkpoints.
mrf_outcome run_trainer(const Trainer& trainer, plugin::Job job, const mrf_training_options& options, Context context,
                        std::vector<double>& weights, Notes& notes) {
  std::optional<CheckpointFile> file;
  if (options.checkpoint != nullptr) file.emplace(options.checkpoint, trainer.name, job);
  const std::optional<std::string> saved = options.resume != 0 ? file->read() : std::nullopt;
  if (saved) {
    job.resume = reinterpret_cast<const uint8_t*>(saved->data());
    job.resume_length = saved->size();
  } else if (options.resume != 0) {
    context.log(MRF_LOG_INFO, fmt::format("There is no {} yet, so training starts afresh.", options.checkpoint));
  }
  const CallContext noting(context, notes);
  const double scale = file ? file->row_scale() : row_scale_for(job);
  const TrainingListener iterations(Context(noting.get()), options, file ? &*file : nullptr, scale);
  job.listener = iterations.get();

  auto outcome = sized<mrf_outcome>();
  outcome.weights = weights.data();
  const ScaledJob scaled(job, scale);
  trainer.train(noting, scaled, outcome);
  outcome.objective /= scale;
  outcome.log_likelihood /= scale;
  if (outcome.ending < MRF_ENDED_CONVERGED) fail(MRF_FAILED, "{}: it did not say how it ended", trainer.name);
  if (!std::all_of(weights.begin(), weights.end(), [](double weight) { return std::isfinite(weight); })) {
    fail(MRF_FAILED, "{}: it gave a weight that is not finite", trainer.name);
  }
  return outcome;
}

}  // namespace

TrainingRun::PluginsInUse::PluginsInUse(const Host& host, const char* trainer, const mrf_backend_options& backend) {
  const Plugins for_training = host.providers(MRF_TRAINING_ID, name_or_auto(trainer), "trainer");
  const Plugins for_inference = host.providers(MRF_INFERENCE_ID, name_or_auto(backend.name), "backend");
  const auto among = [](const Plugins& plugins, const auto& one) {
    return std::count(plugins.begin(), plugins.end(), one) > 0;
  };
  Plugins all = for_training;
  for (const auto& plugin : for_inference) {
    if (!among(all, plugin)) all.push_back(plugin);
  }
  const Candidates configured = configure(all, c_array(backend.settings, backend.setting_count, "settings"));
  for (size_t index = 0; index < all.size(); ++index) {
    if (among(for_training, all[index])) trainers.push_back(configured[index]);
    if (among(for_inference, all[index])) backends.push_back(configured[index]);
  }
}

TrainingRun::TrainingRun(const Host& host, const mrf_training_options* options)
    : options_(c_options(options, "mrf_training_options")),
      backend_options_(c_options(options_.backend, "mrf_backend_options")),
      plugins_(host, options_.trainer, backend_options_),
      backend_(plugins_.backends, name_or_auto(backend_options_.name) != "auto", Budget(backend_options_)),
      call_(host, options_.monitor, budget().time_limit) {}

plugin::Job TrainingRun::job_for(const mrf_training_data& data, const TrainerBackend& backend) const {
  plugin::Job job = job_from(data, options_, budget());
  job.backend = backend.get();
  job.backend_is_named = backend_.is_named() ? 1 : 0;
  return job;
}

std::unique_ptr<OwnedReport> TrainingRun::train(const mrf_training_data& data, double* weights, const int32_t* children,
                                                const Objective* objective) const {
  const TrainerBackend trainer_backend(backend_);
  plugin::Job job = job_for(data, trainer_backend);
  if (core::total_row_weight(job.training_examples()) == 0) fail(MRF_INVALID, "there are no rows to learn from");
  job.children = children;
  if (objective != nullptr) {
    if (objective->weight_count != job.features->weight_count) {
      fail(MRF_INVALID, "the objective has {} weights, and the model has {}", objective->weight_count,
           job.features->weight_count);
    }
    job.seed = objective->fingerprint;  // The loop draws nothing, and a checkpoint keeps the seed.
    if (objective->start != nullptr) job.start = objective->start;
  }
  std::vector<double> found(job.features->weight_count, NAN);
  c_array(weights, found.size(), "weights");

  return call_.run([&] {
    const Trainer trainer = objective != nullptr ? trainer_from(*objective)
                                                 : trainer_from(quickest(plugins_.trainers, job, call_.context()));
    Notes notes;
    if (job.patience > 0 && job.held_out_count == 0) notes.warn("Patience has no effect without held-out data.");
    warn_of_idle_options(plugins_.trainers, trainer.name, notes);
    const mrf_outcome outcome = run_trainer(trainer, job, options_, call_.context(), found, notes);
    auto report = report_of(job, outcome, trainer.name, trainer_backend, std::move(notes));
    std::copy(found.begin(), found.end(), weights);
    return report;
  });
}

MRF_API mrf_status mrf_train(const mrf_host* host, const mrf_training_data* data, const mrf_training_options* options,
                             double* weights, mrf_training_report** report) {
  return guard([&] {
    const TrainingRun run(*required(host, "host").value, options);
    auto made = run.train(c_options(&required(data, "data"), "mrf_training_data"), weights);
    if (report != nullptr) *report = made.release();
  });
}

MRF_API void mrf_training_report_free(mrf_training_report* report) { delete static_cast<OwnedReport*>(report); }

}  // namespace mrf::runtime
