#include "host/crf/form_programs.h"

#include <algorithm>
#include <utility>

#include "core/training/run_plan.h"

namespace mrf::runtime::crf {
namespace {

constexpr double kExpectedNodes = 1e5;
constexpr double kKeptBytes = 64 << 20;

}  // namespace

FormPrograms::FormPrograms(const Schema& schema, Backend backend, double run_count)
    : schema_(schema), backend_(std::move(backend)), run_count_(run_count) {}

const Graph& FormPrograms::select(const Form& form) {
  auto found = entries_.find(form);
  if (found == entries_.end()) {
    if (bytes_ > std::min(kKeptBytes, static_cast<double>(budget().memory_limit) / 8)) {
      entries_.clear();
      bytes_ = 0;
    }
    found = entries_.try_emplace(form, schema_.graph_of(form, budget().memory_limit)).first;
    bytes_ += 1000 + 60.0 * found->second.graph.factor_count;
  }
  current_ = &found->second;
  return current_->graph;
}

const FormPrograms::Runner& FormPrograms::runner(mrf_outputs outputs, uint32_t best_count, Context context) {
  const Question question(outputs, best_count);
  if (const auto found = current_->runners.find(question); found != current_->runners.end()) return found->second;
  if (const auto found = current_->refusals.find(question); found != current_->refusals.end()) throw found->second;
  try {
    const Runner& added = current_->runners.emplace(question, compile(outputs, best_count, context)).first->second;
    bytes_ += added.program->bytes();
    return added;
  } catch (const Error& error) {
    if (error.status() == MRF_UNSUPPORTED) current_->refusals.emplace(question, error);
    throw;
  }
}

FormPrograms::Runner FormPrograms::compile(mrf_outputs outputs, uint32_t best_count, Context context) const {
  const Graph& graph = current_->graph;
  auto problem = sized<mrf_problem>();
  problem.outputs = outputs;
  problem.graph = &graph;
  problem.best_count = best_count;
  problem.memory_limit = budget().memory_limit;
  problem.run_count = std::max(1.0, run_count_ > 0 ? run_count_ : kExpectedNodes / graph.variable_count);
  problem.time_limit = std::max(budget().planned_seconds, problem.run_count * core::least_seconds_per_run(graph));
  problem.state_count = 1;
  // A form may well come only once. So unless the caller knows better, the budget is put as that of one run, which
  // buys little search for a plan.
  if (run_count_ <= 0) problem.time_limit /= std::exchange(problem.run_count, 1);

  std::unique_ptr<Program> program = backend_.plan(problem, context);
  backend_.admit(*program, context);
  program->compile(context);
  Program::State state = program->new_state(context);
  return {std::move(program), std::move(state)};
}

}  // namespace mrf::runtime::crf
