// The rules of the inference interface.
#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <future>
#include <optional>

#include "core/log_space.h"
#include "core/units.h"
#include "host/conformance/check/batch_rule.h"
#include "host/conformance/check/trial_process.h"
#include "host/conformance/check/trials.h"
#include "host/conformance/comparison.h"
#include "host/conformance/driver.h"
#include "host/conformance/oracle.h"
#include "host/options/option_text.h"

namespace mrf::conformance {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Tries one question about a model, and returns whether that showed anything.
using Probe = bool (*)(const mrf_plugin&, const Case&, Question);

// Puts each of the trial's questions. A sampler's runs are long, so it gets a third of them, which varies by trial.
auto on_each_question(Probe probe) {
  return [probe](const mrf_plugin& plugin, const Trial& trial) {
    bool shown = false;
    uint64_t turn = trial.seed;
    for (const Question& question : questions_for(trial)) {
      supported(describe(question), [&] {
        const bool samples = Driver(plugin, trial.model, question).estimate.kind == MRF_KIND_STOCHASTIC;
        if (!samples || turn++ % 3 == 0) shown |= probe(plugin, trial.model, question);
      });
    }
    return shown;
  };
}

// Puts the first question that shows anything.
auto on_one_question(Probe probe) {
  return [probe](const mrf_plugin& plugin, const Trial& trial) {
    bool shown = false;
    for (const Question& question : questions_for(trial)) {
      if (supported(describe(question), [&] { shown = probe(plugin, trial.model, question); })) break;
    }
    return shown;
  };
}

bool answers_rightly(Driver& driver, const Case& model, const Question& question) {
  driver.context.warnings.clear();
  const Reply reply = driver.run(model, question);
  require_as_stated(model, question, reply, driver.estimate);
  const bool converged = reply.answer.quality != MRF_UNCONVERGED;
  require(converged || !driver.context.warnings.empty(), "its answer is unconverged, and no warning says why");
  return converged || question.outputs == MRF_BEST;  // A heuristic seldom knows how good its assignment is.
}

bool fills_outputs(const mrf_plugin& plugin, const Case& model, Question question) {
  Driver driver(plugin, model, question);
  const mrf_estimate& cost = driver.estimate;
  require(cost.kind >= MRF_KIND_EXACT && cost.kind <= MRF_KIND_STOCHASTIC, "the estimate's `kind` is {}", cost.kind);
  for (const double figure : {cost.seconds, cost.program_bytes, cost.state_bytes, cost.error}) {
    require(figure >= 0 && std::isfinite(figure), "a figure of the estimate is {}", figure);
  }
  const Case given = model;  // NOLINT(performance-unnecessary-copy-initialization): a faulty plugin writes to it.
  require_well_formed(model, question, driver.run(given, question));
  require(given.log_tables == model.log_tables && given.evidence == model.evidence, "it changed the query's arrays");
  return true;
}

bool is_right(const mrf_plugin& plugin, const Case& model, Question question) {
  Driver driver(plugin, model, question);
  return answers_rightly(driver, model, question);
}

// Any search, however greedy, gets most of the way on such a model from an average assignment to the best.
bool searches(const mrf_plugin& plugin, const Trial& trial) {
  const Question question = {.outputs = MRF_BEST, .seed = trial.seed, .time_limit = 1};
  return supported(describe(question), [&] {
    const Reply reply = Driver(plugin, trial.model, question).run();
    require_well_formed(trial.model, question, reply);
    double best = core::kLogZero;
    double sum = 0;
    double count = 0;
    for_each_assignment(trial.model, [&](const auto& /*assignment*/, double log_measure) {
      best = std::max(best, log_measure);
      sum += log_measure == core::kLogZero ? 0 : log_measure;
      count += log_measure == core::kLogZero ? 0 : 1;
    });
    const double found = trial.model.graph().log_measure(trial.model.log_tables.data(), reply.best.data());
    require(found >= best - 0.3 * (best - sum / count) - 1e-9,
            "its assignment has the log measure {:.6g}, where the best has {:.6g} and an average one {:.6g}", found,
            best, sum / count);
  });
}

bool is_right_if_exact(const mrf_plugin& plugin, const Case& model, Question question) {
  Driver driver(plugin, model, question);
  return driver.estimate.kind == MRF_KIND_EXACT && answers_rightly(driver, model, question);
}

// An approximation need not be able to prove it, but must not pass its answer off as good.
bool sees_the_impossible(const mrf_plugin& plugin, const Case& model, Question question) {
  if (brute_force(model).answer.log_z > core::kLogZero) return false;
  Case possible = model;
  std::replace(possible.log_tables.begin(), possible.log_tables.end(), core::kLogZero, 0.0);
  Driver driver(plugin, possible, question);
  Reply reply;
  const mrf_status status = status_of([&] { reply = driver.run(model, question); });
  if (status == MRF_UNSUPPORTED) return false;
  const bool doubts = status != MRF_OK || reply.answer.quality == MRF_UNCONVERGED;
  require(driver.estimate.kind == MRF_KIND_EXACT ? status == MRF_IMPOSSIBLE : doubts,
          "it did not return MRF_IMPOSSIBLE");
  answers_rightly(driver, possible, question);
  return true;
}

bool uses_promises_rightly(const mrf_plugin& plugin, const Case& model, Question question) {
  const bool constant = question.seed % 2 == 0;
  question.table_promise = constant ? MRF_TABLES_CONSTANT : MRF_ZEROS_STAY;
  question.promised_evidence = model.evidence;
  constexpr std::array<int32_t, 2> kWeaker = {MRF_ANY_STATE, MRF_UNOBSERVED};
  uint64_t turn = question.seed;
  for (int32_t& state : question.promised_evidence) {
    if (state != MRF_UNOBSERVED && turn++ % 3 > 0) state = kWeaker[turn % 3 % 2];
  }
  Driver driver(plugin, model, question);
  Case asked = constant ? model : varied(model, question.seed);
  asked.evidence = model.evidence;
  return answers_rightly(driver, asked, question);
}

bool forgets_earlier_runs(const mrf_plugin& plugin, const Case& model, Question question) {
  Driver driver(plugin, model, question);
  driver.run();
  Case larger = model;
  larger.add_factor({0}, std::vector<double>(model.graph().cardinalities[0], 2));
  Driver other(plugin, larger, question);
  other.run();
  return answers_rightly(driver, varied(model, question.seed), question);
}

bool repeats_itself(const mrf_plugin& plugin, const Case& model, Question question) {
  Driver driver(plugin, model, question);
  const Reply first = driver.run();
  require(same_numbers(first, driver.run()), "a second run with the same seed gave other numbers");
  question.threads = 3;
  Driver threaded(plugin, model, question);
  require(threaded.estimate.seconds == driver.estimate.seconds, "the estimate's `seconds` depends on the threads");
  require(same_numbers(first, threaded.run()), "a new program with three threads gave other numbers");
  return true;
}

// The callers go on for many time slices, so that their runs overlap even on one busy core.
bool keeps_states_apart(const mrf_plugin& plugin, const Case& model, Question question) {
  constexpr uint32_t kCallers = 3;
  struct Caller {
    Case model;
    Driver::State state;
    Reply alone;
  };
  Driver driver(plugin, model, question, kCallers);
  std::vector<Caller> callers;
  for (uint32_t index = 0; index < kCallers; ++index) {
    Caller& caller = callers.emplace_back(Caller{varied(model, question.seed + index), driver.new_state(), {}});
    caller.alone = driver.run(caller.model, question, caller.state.get(), driver.context);
  }
  const auto ask_again = [&](const Caller* caller) {
    const RecordingContext context;
    const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 25;
    do {
      require(same_numbers(caller->alone, driver.run(caller->model, question, caller->state.get(), context)),
              "its answer changed when other states of the program ran at the same time");
    } while (std::clock() < end);
  };
  std::vector<std::future<void>> threads;
  for (const Caller& caller : callers) threads.push_back(std::async(std::launch::async, ask_again, &caller));
  for (std::future<void>& thread : threads) thread.get();
  return true;
}

bool restores_states(const mrf_plugin& plugin, const Case& model, Question question) {
  Driver saved(plugin, model, question);
  if (!saved.saves_states()) return false;
  saved.run();
  Driver restored(plugin, model, question);
  restored.load_state(saved.save_state());
  question.continues = true;
  require(same_numbers(saved.run(model, question), restored.run(model, question)),
          "a state that was saved and loaded went on differently");
  require(status_of([&] {
            restored.load_state({'n', 'o', 't'});
          }) == MRF_INVALID,
          "`load_state` did not return MRF_INVALID for bytes that it had not saved");
  return true;
}

bool suits_a_newer_host(const mrf_plugin& plugin, const Case& model, Question question) {
  question.longer_structs = true;
  is_right(plugin, model, question);
  question.outputs |= 1 << 15;
  require(status_of([&] { Driver(plugin, model, question); }) == MRF_UNSUPPORTED,
          "`estimate` did not return MRF_UNSUPPORTED for an output that it does not know");
  return true;
}

bool is_right_with_each_choice(const mrf_plugin& plugin, const Case& model, Question question) {
  bool shown = false;
  for (const mrf_option* option : declared_options(plugin)) {
    const std::vector<std::string> choices = options::choices_of(*option);
    for (size_t choice = 0; choice < choices.size(); ++choice) {
      question.options = {{option->name, choice}};
      shown |= supported(fmt::format("with {}={}", option->name, choices[choice]),
                         [&] { is_right(plugin, model, question); });
    }
  }
  return shown;
}

// Starts what a host would, and cancels it soon after. Returns the estimate, unless the job was refused.
std::optional<mrf_estimate> run_and_cancel(const mrf_plugin& plugin, const Case& model, const Question& question,
                                           Clock::duration delay) {
  try {
    Driver driver(plugin, model, question);
    const mrf_estimate cost = driver.estimate;
    const bool fits = cost.program_bytes + cost.state_bytes <= static_cast<double>(question.memory_limit);
    if (!fits || cost.seconds > 1e6) return std::nullopt;
    driver.context.cancelled_from = Clock::now() + delay;
    const StopDeadline deadline(1.5);
    try {
      require_well_formed(model, question, driver.run());
    } catch (const Error& error) {
      if (error.status() != MRF_STOPPED) throw;
    }
    return cost;
  } catch (const Error& error) {
    if (error.status() != MRF_TOO_LARGE) throw;
    return std::nullopt;
  }
}

bool stops_when_told(const mrf_plugin& plugin, const Case& model, Question question) {
  question.time_limit = 3600;
  return run_and_cancel(plugin, model, question, 10ms).has_value();
}

bool recovers_from_a_stop(const mrf_plugin& plugin, const Case& model, Question question) {
  Driver driver(plugin, model, question);
  const Reply whole = driver.run();
  driver.context.cancelled = true;
  try {
    answers_rightly(driver, model, question);
  } catch (const Error& error) {
    if (error.status() != MRF_STOPPED) throw;
  }
  driver.context.cancelled = false;
  require(same_numbers(whole, driver.run()), "the run after a cancelled one gave other numbers");
  return true;
}

// The host refuses a job by its estimate alone, so the limit holds only if the estimate does.
bool keeps_to_its_memory(const mrf_plugin& plugin, const Case& model, Question question) {
  constexpr double kOverhead = 8 << 20;  // Code, stacks and the allocator's rounding.
  question.memory_limit = 32 << 20;
  const Graph graph = model.graph();
  const double room = 32.0 * static_cast<double>(graph.state_total() + graph.entry_total());  // The driver's own.
  const double before = peak_bytes();
  const std::optional<mrf_estimate> cost = run_and_cancel(plugin, model, question, 50ms);
  const double taken = peak_bytes() - before - room;
  const auto limit = static_cast<double>(question.memory_limit);
  const double estimated = cost ? cost->program_bytes + cost->state_bytes : limit;
  require(taken <= std::min(2 * estimated, limit) + kOverhead, "it took {}, with a limit of {} and an estimate of {}",
          core::say_bytes(taken), core::say_bytes(limit), cost ? core::say_bytes(estimated) : "more");
  return cost.has_value();
}

}  // namespace

Rules backend_rules(uint64_t seed) {
  const auto models = [&](size_t count, Traits traits = {}) { return small_trials(seed += 1000, count, traits); };
  return {
      {"outputs", "All that is asked for is written, and nothing else is.", "options", on_each_question(fills_outputs),
       models(8)},
      {"answers", "Answers agree with brute force, within the error that they state.", "outputs",
       on_each_question(is_right), models(24), true},
      {"search", "On an easy model, its best assignment is nearly the best.", "outputs", searches,
       easy_search_trials(seed)},
      {"evidence", "Every answer is under the evidence.", "answers", on_each_question(is_right),
       models(12, {.evidence = true})},
      {"zeros", "A log-value of -inf is a zero.", "answers", on_each_question(is_right), models(12, {.zeros = true})},
      {"shared tables", "Factors may share a table, and their counts add up.", "answers", on_each_question(is_right),
       models(12, {.ties = true})},
      {"wide range", "An exact answer survives values that `exp` would overflow.", "answers",
       on_each_question(is_right_if_exact), models(12, {.scale = 1000})},
      {"impossible", "With no possible assignment it says so, and the state stays usable.", "zeros",
       on_each_question(sees_the_impossible), impossible_trials(seed, 8)},
      {"promises", "A promise about tables or evidence changes no answer.", "evidence",
       on_each_question(uses_promises_rightly), models(12, kAllTraits)},
      {"reuse", "A program takes new tables and evidence, beside other programs.", "evidence",
       on_each_question(forgets_earlier_runs), models(4)},
      {"repeatability", "One seed gives one answer, whatever the number of threads.", "outputs",
       on_each_question(repeats_itself), models(4)},
      {"concurrent states", "States of one program run at once, on different threads.", "repeatability",
       on_one_question(keeps_states_apart), models(4)},
      {"saved states", "A state that is saved and loaded goes on as it would have.", "repeatability",
       on_each_question(restores_states), models(4)},
      {"newer host", "Longer structs work, and unknown outputs are unsupported.", "answers",
       on_one_question(suits_a_newer_host), models(4)},
      {"option values", "Answers are right with each value of a flag or a choice.", "answers",
       on_one_question(is_right_with_each_choice), models(4)},
      {"cancellation", "A long run ends soon after `should_stop` says so.", "outputs", on_one_question(stops_when_told),
       large_trials(seed)},
      {"after a stop", "A cancelled run overstates nothing, and leaves the state usable.", "concurrent states",
       on_one_question(recovers_from_a_stop), models(4)},
      {"memory limit", "It takes no more than the limit, nor much more than it estimates.", "cancellation",
       on_one_question(keeps_to_its_memory), large_trials(seed)},
      {"batches", "Each row that `run_batch` answers gets what `run` would give it.", "evidence",
       on_each_question(batches_agree_with_runs), models(9, {.zeros = true, .ties = true})},
      {"factor weights", "A factor's log-values are its weight times its table's.", "shared tables",
       on_each_question(is_right), models(12, {.ties = true, .weights = true})},
  };
}

}  // namespace mrf::conformance
