#include "host/learning/log_measures.h"

#include "core/log_space.h"
#include "core/training/run_plan.h"

namespace mrf::runtime {
namespace {

using Warnings = core::BackendProgram::Warnings;

constexpr size_t kRunsPerStep = 16;

}  // namespace

LogMeasures::LogMeasures(const Model& model, const MergedRows& rows, const TrainerBackend& backend,
                         const Budget& budget, uint64_t seed, Context context)
    : of_rows(rows.count()) {
  const Graph graph = model.graph();
  const double* log_tables = model.log_tables().data();
  core::parallel_ranges(context, rows.count(), 256, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    context.throw_if_stopped();
    for (size_t index = begin; index < end; ++index) {
      if (core::is_complete(rows.row(index))) of_rows[index] = graph.log_measure(log_tables, rows.row(index).data());
    }
  });

  // The rest takes the same runs as one evaluation of the likelihood, of a model with no weights.
  const std::vector<uint64_t> no_attributes(graph.table_count + size_t{1});
  const mrf_example example = {.size = sizeof(mrf_example),
                               .graph = &graph,
                               .base = log_tables,
                               .attribute_starts = no_attributes.data(),
                               .row_count = rows.count(),
                               .rows = rows.states().data()};
  const mrf_example* const examples[] = {&example};
  const mrf_job job = {.size = sizeof(mrf_job),
                       .backend = backend.get(),
                       .memory_limit = budget.memory_limit,
                       .time_limit = budget.planned_seconds};
  core::RunPlan plan(context, plugin::Job(&job), examples, MRF_LOG_Z, 1);
  for (core::BackendProgram& program : plan.programs) program.compile();

  std::vector<mrf_quality> qualities(plan.runs.size(), MRF_EXACT);
  core::parallel_ranges(context, plan.runs.size(), kRunsPerStep, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    auto state = core::BackendProgram::no_state();
    for (size_t index = begin; index < end; ++index) {
      const core::Run& run = plan.runs[index];
      const core::BackendProgram& program = plan.programs[run.program];
      if (index == begin || run.program != plan.runs[index - 1].program) {
        state.reset();
        state = program.new_state();
      }
      context.throw_if_stopped();
      mrf_answer answer = {.quality = MRF_EXACT, .log_z = core::kLogZero};
      try {
        answer = program.run(state, {sizeof(mrf_query), MRF_LOG_Z, log_tables, run.evidence, nullptr, seed + index},
                             nullptr, run.evidence == nullptr ? Warnings::kHeard : Warnings::kUnheard);
      } catch (const Error& error) {
        if (error.status() != MRF_IMPOSSIBLE || run.evidence == nullptr) throw;
      }
      qualities[index] = answer.quality;
      if (run.evidence == nullptr) whole = answer;
      if (run.evidence != nullptr) of_rows[(run.evidence - example.rows) / graph.variable_count] = answer.log_z;
    }
    context.progress("scoring", static_cast<double>(end) / static_cast<double>(plan.runs.size()));
  });
  quality = *std::max_element(qualities.begin(), qualities.end());
}

}  // namespace mrf::runtime
