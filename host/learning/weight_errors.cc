#include "host/learning/weight_errors.h"

#include "core/statistics/standard_errors.h"
#include "core/units.h"
#include "host/learning/linear_form.h"
#include "host/learning/structures.h"
#include "host/learning/trainer_backend.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

void check_room_for_errors(size_t weight_count, const Budget& budget) {
  check_limit(static_cast<double>(weight_count), core::kMostErrorWeights, "weights");
  const double bytes = 3 * sizeof(double) * std::pow(weight_count, 2);
  if (bytes > static_cast<double>(budget.memory_limit))
    fail(MRF_TOO_LARGE, "they need {} of memory; raise the limit", core::say_bytes_needed(bytes));
}

core::StandardErrors errors_of(const TrainingRun& run, const Model& fitted, const MergedRows& rows, bool pseudo) {
  const size_t named = fitted.parameters().weights.size();
  const LinearForm form(fitted);
  check_room_for_errors(form.features()->weight_count, run.budget());
  if (named == 0) fail(MRF_INVALID, "they are for named weights, and the model has none");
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
  const NotingContext noting(run.call().context(), unheard);
  return core::standard_errors(Context(noting.get()), plugin::Job(&job), form.own_weights(), named, pseudo);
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

void add_standard_errors(const TrainingRun& run, Model& fitted, const MergedRows& rows, OwnedReport& report) {
  const auto find = [&] {
    const bool is_small = fitted.graph().entry_total() <= 16 * core::kMostErrorWeights;
    if (std::optional<Model> converted = is_small ? in_contrast_form(fitted) : std::nullopt)
      fitted = std::move(*converted);
    core::StandardErrors found = errors_of(run, fitted, rows, std::string_view(report.method) == "pseudo");
    warn_of_doubts(fitted, found, report);
    report.errors = std::move(found.errors);
    report.standard_errors = report.errors.data();
  };
  std::string reason;
  if (to_status([&] { run.call().run(find); }, [&](const char* message) { reason = message; }) == MRF_OK) return;
  report.warn(fmt::format("There are no standard errors: {}.", reason));
}

}  // namespace mrf::runtime
