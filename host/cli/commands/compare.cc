#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <tuple>

#include "core/units.h"
#include "host/cli/answer/answer.h"
#include "host/cli/command.h"
#include "host/cli/each_backend.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/interrupts.h"
#include "host/cli/model_files.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/table.h"
#include "host/reports/answer.h"

namespace mrf::cli {
namespace {

// One backend's turn. Without a result, `refusal` says why.
struct BackendRun {
  std::string backend;
  std::optional<Result> result = {};
  std::string refusal = {};
  double expected_error = 0;
  double seconds = 0;
  uint64_t bytes = 0;
};

// It is always isolated: one backend's crash then spares the rest, and the memory that is measured is its alone.
BackendRun try_backend(const Host& host, const Model& model, BackendOptions options, const Request& request) {
  BackendRun trial{options.name};
  options.isolate = true;
  try {
    const Session session = host.open(model, options);
    trial.expected_error = session.estimate(request).error;  // This also starts the worker, before the clock does.
    const auto start = std::chrono::steady_clock::now();
    trial.result = session.run(request);
    trial.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    trial.bytes = session.worker_bytes();
  } catch (const Error& error) {
    trial.refusal = refusal_of(trial.backend, error);
  }
  return trial;
}

// Lower is better. A greater measure proves an assignment better; otherwise there is only each backend's word.
auto standing(const BackendRun& trial) {
  if (!trial.result) return std::tuple(true, 0, 0.0, 0.0);
  const Result& result = *trial.result;
  if (result.quality() == MRF_EXACT) return std::tuple(false, 0, 0.0, trial.seconds);
  if (result.has(MRF_BEST)) return std::tuple(false, 1, -result.best_log_measure(), trial.seconds);
  return std::tuple(false, int{result.quality()}, trial.expected_error, trial.seconds);
}

struct Gap {
  const char* key;
  const char* heading;
  mrf_outputs output;
  double (*between)(const Result& ours, const Result& best);

  // NaN unless both have the output.
  double of(const Result& ours, const Result& best) const {
    return ours.has(output) && best.has(output) ? between(ours, best) : NAN;
  }
};

double marginal_gap(const Result& ours, const Result& best) {
  double largest = 0;
  for (size_t state = 0; state < ours.model().graph().state_total(); ++state) {
    largest = std::max(largest, std::abs(ours.answer().marginals[state] - best.answer().marginals[state]));
  }
  return largest;
}

constexpr Gap kGaps[] = {{"marginal_gap", "marginal gap", MRF_MARGINALS, marginal_gap},
                         {"log_z_gap", "log Z gap", MRF_LOG_Z,
                          [](const Result& ours, const Result& best) { return std::abs(ours.log_z() - best.log_z()); }},
                         {"log_measure_gap", "log measure gap", MRF_BEST, [](const Result& ours, const Result& best) {
                            return std::abs(ours.best_log_measure() - best.best_log_measure());
                          }}};

// The first trial is the reference.
void write_trials(const std::vector<BackendRun>& trials, JsonWriter& json) {
  const Result& best = *trials.front().result;
  const auto write = [&](const BackendRun& trial) {
    json.member("backend", trial.backend);
    if (!trial.result) return json.member("refusal", trial.refusal);
    json.member("quality", reports::quality_name(trial.result->quality()));
    json.member("seconds", trial.seconds);
    json.member("bytes", trial.bytes);
    for (const Gap& gap : kGaps) {
      if (best.has(gap.output)) json.member(gap.key, gap.of(*trial.result, best));
    }
    json.key("warnings").values(trial.result->warnings());
  };
  json.object([&] {
    json.member("reference", trials.front().backend);
    json.key("backends").array([&] {
      for (const BackendRun& trial : trials) json.object([&] { write(trial); });
    });
  });
}

void print_trials(const std::vector<BackendRun>& trials, Output& out) {
  const Result& best = *trials.front().result;
  std::vector<std::string> heading = {"backend", "quality", "time", "memory"};
  for (const Gap& gap : kGaps) {
    if (best.has(gap.output)) heading.emplace_back(gap.heading);
  }
  Table answers("llrrrrr");
  Table refusals;
  answers.add(heading);
  for (const BackendRun& trial : trials) {
    if (!trial.result) {
      refusals.add({trial.backend, trial.refusal});
      continue;
    }
    std::vector<std::string> row = {trial.backend, reports::quality_name(trial.result->quality()),
                                    core::say_seconds(trial.seconds),
                                    core::say_bytes(static_cast<double>(trial.bytes))};
    for (const Gap& gap : kGaps) {
      const double size = gap.of(*trial.result, best);
      if (best.has(gap.output)) row.push_back(std::isnan(size) ? "-" : fmt::format("{:.2g}", size));
    }
    answers.add(row);
  }
  answers.print(out);
  out.print("\nThe gaps are from {}{}.\n", trials.front().backend,
            best.quality() == MRF_EXACT ? "" : ", which is not exact either");
  if (refusals.empty()) return;
  out.write("\nNo answer:\n");
  refusals.print(out, "  ");
}

class Compare : public Command {
 public:
  Flags flags() override {
    Flags shared = job_.flags();
    std::erase_if(shared, [](const Flag& each) { return each.names == "--backend" || each.names == "--isolate"; });
    return Flags{
               model_argument(path_),
               choice_flag("--task", {"mar", "pr", "map"}, "Marginals, log Z or the best assignment", task_),
               flag("--backend", "NAME", "One to run; may be repeated (default: all)", backends_),
               flag("--reference", "NAME", "The backend to measure the others against (default: the best)", reference_),
               format_flag(format_)} +
           evidence_.flags() + likelihoods_.flags() + shared;
  }

  void run(Output& out) override {
    const Host host = job_.host();
    const Model model = load_model(path_);
    const std::vector<BackendRun> trials = ranked(try_all(host, model));
    if (format_ == "json") {
      JsonWriter json(out);
      write_trials(trials, json);
    } else {
      print_trials(trials, out);
    }
  }

 private:
  // They have equal shares of the time limit.
  std::vector<BackendOptions> entrants(const Host& host, const Model& model) const {
    constexpr double kUsualSeconds = 10;
    Names names = backends_;
    if (names.empty()) names.emplace_back("auto");
    if (!reference_.empty()) names.push_back(reference_);
    std::vector<BackendOptions> each = options_by_backend(host, model, job_.backend_options(), names);
    for (BackendOptions& own : each) {
      own.time_limit = own.time_limit > 0 ? own.time_limit / static_cast<double>(each.size()) : kUsualSeconds;
    }
    return each;
  }

  std::vector<BackendRun> try_all(const Host& host, const Model& model) const {
    Request request{.outputs = mrf_outputs{task_ == "mar"  ? MRF_MARGINALS
                                           : task_ == "pr" ? MRF_LOG_Z
                                                           : MRF_BEST},
                    .evidence = evidence_.read(model),
                    .seed = job_.seed};
    Progress progress;
    request.likelihoods = likelihoods_.read(model);
    request.monitor = progress.monitor();
    std::vector<BackendRun> trials;
    for (const BackendOptions& options : entrants(host, model)) {
      trials.push_back(try_backend(host, model, options, request));
      if (interrupted()) throw Error(MRF_STOPPED, "interrupted");
    }
    return trials;
  }

  // The reference first.
  std::vector<BackendRun> ranked(std::vector<BackendRun> trials) const {
    const auto rank = [&](const BackendRun& trial) { return std::pair(trial.backend != reference_, standing(trial)); };
    std::stable_sort(trials.begin(), trials.end(),
                     [&](const BackendRun& a, const BackendRun& b) { return rank(a) < rank(b); });
    if (trials.front().result) return trials;
    std::string reasons;
    for (const BackendRun& trial : trials) {
      if (!trial.result) reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", trial.backend, trial.refusal);
    }
    throw Error(MRF_FAILED, fmt::format("there is no answer to compare against ({})", reasons));
  }

  std::filesystem::path path_;
  std::string task_ = "mar";
  Names backends_;
  std::string reference_;
  std::string format_ = "text";
  EvidenceFlags evidence_;
  LikelihoodFlag likelihoods_;
  JobFlags job_;
};

const Registration<Compare> kCompare(
    {"compare", "Run every backend, and tabulate time, memory and accuracy",
     "mrf compare students.json --observe A=0\n"
     "mrf compare ring.json --task map --backend gibbs --reference junction_tree --time-limit 2"});

}  // namespace
}  // namespace mrf::cli
