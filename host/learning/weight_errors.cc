#include "host/learning/weight_errors.h"

#include "core/statistics/standard_errors.h"
#include "core/units.h"
#include "host/learning/contrast_form.h"
#include "host/learning/external_objective.h"
#include "host/learning/linear_form.h"
#include "host/learning/trainer_backend.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

// An objective, as a function of the weights of a model's contrast form if it has one. Each of those is one entry.
class ShardedLoss : public core::Loss {
 public:
  ShardedLoss(Context context, const Objective& objective, const Model& fitted, std::optional<Model> contrasts)
      : loss_(context, objective, 1), weights_(objective.weight_count), gradient_(weights_), places_(weights_.size()) {
    std::iota(places_.begin(), places_.end(), 0);
    if (!contrasts) return;
    std::vector<double> numbers(contrasts->parameters().weights.size());
    std::iota(numbers.begin(), numbers.end(), 1);
    contrasts->set_weights(numbers);
    const std::vector<double> entries = LinearForm(fitted).weights_like(*contrasts);
    places_.assign(numbers.size(), SIZE_MAX);
    for (size_t place = 0; place < entries.size(); ++place) {
      if (entries[place] > 0) places_[static_cast<size_t>(entries[place]) - 1] = place;
    }
    if (std::ranges::count(places_, SIZE_MAX) > 0)
      fail(MRF_UNSUPPORTED, "on shards each subset of a scope needs a table of its own");
  }

  double evaluate(std::span<const double> weights, std::span<double> gradient) override {
    for (size_t i = 0; i < places_.size(); ++i) weights_[places_[i]] = weights[i];
    const double loss = loss_.evaluate(weights_, gradient_);
    for (size_t i = 0; i < places_.size(); ++i) gradient[i] = gradient_[places_[i]];
    return loss;
  }

 private:
  ExternalLoss loss_;
  std::vector<double> weights_;
  std::vector<double> gradient_;
  std::vector<size_t> places_;
};

void check_room_for_errors(size_t weight_count, const Budget& budget) {
  check_limit(static_cast<double>(weight_count), core::kMostErrorWeights, "weights");
  const double bytes = 3 * sizeof(double) * std::pow(weight_count, 2);
  if (bytes > static_cast<double>(budget.memory_limit))
    fail(MRF_TOO_LARGE, "they need {} of memory; raise the limit", core::say_bytes_needed(bytes));
}

core::StandardErrors errors_of(const TrainingRun& run, const Model& fitted, const MergedRows& rows, bool pseudo,
                               core::Loss* whole) {
  const size_t named = fitted.parameters().weights.size();
  const LinearForm form(fitted);
  check_room_for_errors(form.features()->weight_count, run.budget());
  if (named == 0) fail(MRF_INVALID, "the model has nothing to estimate");
  const mrf_example example = form.example(rows);
  const mrf_example* const examples[] = {&example};
  const TrainerBackend backend(run.backend());
  const mrf_job job = {.size = sizeof(mrf_job),
                       .features = form.features(),
                       .example_count = 1,
                       .examples = examples,
                       .l1 = run.options().l1,
                       .l2 = run.options().l2,
                       .backend = backend.get(),
                       .memory_limit = run.budget().memory_limit,
                       .time_limit = run.budget().planned_seconds};
  Notes unheard;
  const CallContext noting(run.call().context(), unheard);
  return core::standard_errors(Context(noting.get()), plugin::Job(&job), form.own_weights(), named, pseudo, whole);
}

template <class Test>
std::string weights_where(const Model& model, const Test& test) {
  std::vector<size_t> found;
  for (size_t weight = 0; weight < model.parameters().weights.size(); ++weight) {
    if (test(weight)) found.push_back(weight);
  }
  return found.empty() ? "" : listing(found.size(), [&](size_t i) {
    return fmt::format("\"{}\"", model.parameters().weight_names[found[i]]);
  });
}

void warn_of_doubts(const Model& model, const core::StandardErrors& found, OwnedReport& report) {
  const std::string unknown = weights_where(model, [&](size_t weight) { return std::isinf(found.errors[weight]); });
  if (!unknown.empty()) {
    report.warn(
        fmt::format("The data do not identify {}, so there is no finite standard error. Other weights can stand in, or "
                    "only the penalty holds the value.",
                    unknown));
  }
  const std::string shifted =
      weights_where(model, [&](size_t weight) { return std::abs(found.shifts[weight]) > found.errors[weight] / 2; });
  if (!shifted.empty()) {
    report.warn(
        fmt::format("A penalty or an early stop has moved {} by over half a standard error, so intervals round the "
                    "fitted values will be off centre.",
                    shifted));
  }
}

}  // namespace

void add_standard_errors(const TrainingRun& run, Model& fitted, const MergedRows& rows, const Objective* objective,
                         OwnedReport& report) {
  const auto find = [&] {
    if (objective != nullptr && !objective->is("lbfgs")) fail(MRF_UNSUPPORTED, "on shards they need the method lbfgs");
    std::optional<Model> converted;
    if (fitted.parameters().weights.empty()) {
      if (const char* obstacle = obstacle_to_contrasts(fitted))
        fail(MRF_INVALID, "they are for named weights, and the model can be given none, since {}", obstacle);
      check_limit(static_cast<double>(fitted.graph().entry_total()), 16 * core::kMostErrorWeights, "table entries");
      converted = in_contrast_form(fitted);
    }
    std::optional<ShardedLoss> whole;
    if (objective != nullptr) whole.emplace(run.call().context(), *objective, fitted, converted);
    if (converted) fitted = std::move(*converted);
    core::StandardErrors found =
        errors_of(run, fitted, rows, std::string_view(report.method) == "pseudo", whole ? &*whole : nullptr);
    warn_of_doubts(fitted, found, report);
    report.errors = std::move(found.errors);
    report.standard_errors = report.errors.data();
  };
  std::string reason;
  if (to_status([&] { run.call().run(find); }, [&](const char* message) { reason = message; }) == MRF_OK) return;
  report.warn(fmt::format("There are no standard errors: {}.", reason));
}

}  // namespace mrf::runtime
