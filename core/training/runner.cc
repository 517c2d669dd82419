#include "core/training/runner.h"

#include "core/random.h"

namespace mrf::core {

Runner::Runner(Context context, const plugin::Job& job, Examples examples, mrf_outputs outputs, double evaluations)
    : context_(context),
      job_(job),
      examples_(examples),
      outputs_(outputs),
      plan_(context, job, examples, outputs, evaluations),
      workers_(context.threads()) {}

void Runner::prepare() {
  if (slots_) return;
  context_.parallel_for(plan_.programs.size(),
                        [&](size_t index, uint32_t /*worker*/) { plan_.programs[index].compile(); });
  if (plan_.kind() == MRF_KIND_STOCHASTIC && outputs_ == MRF_COUNTS) start_chains();
  pack_examples();
}

void Runner::pack_examples() {
  const Features features(job_.features);
  slots_.emplace(features, Slots::usage_in(features, examples_));
  packed_examples_.resize(examples_.size());
  parallel_ranges(context_, examples_.size(), 256, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    PackedExample scratch;  // A copy of it has no spare capacity.
    for (size_t index = begin; index < end; ++index) {
      scratch.assign(*slots_, example(index));
      packed_examples_[index] = scratch;
    }
  });
}

// Runs that do not fit in half the memory start their chains afresh each time.
void Runner::start_chains() {
  double room = static_cast<double>(job_.memory_limit) / 2;
  for (const Run& run : plan_.runs) {
    const BackendProgram& program = plan_.programs[run.program];
    const bool samples = program.estimate().kind == MRF_KIND_STOCHASTIC;
    if (samples) room -= program.estimate().state_bytes;
    chains_.push_back(samples && room >= 0 ? program.new_state() : BackendProgram::no_state());
  }
}

// Besides the backend's work and the map's, there is the call, and counts to clear and to check.
double Runner::seconds(const Run& run) const {
  const auto entries = static_cast<double>(Graph(examples_[run.example]->graph).entry_total());
  return plan_.programs[run.program].estimate().seconds + packed(run.example).seconds() + 1e-9 * (300 + entries);
}

void Runner::load(size_t example, const BySlot& weights, uint32_t worker) {
  Worker& scratch = workers_[worker];
  scratch.log_tables.resize(Graph(examples_[example]->graph).entry_total() + kEntryPadding);
  scratch.counts.resize((outputs_ & MRF_COUNTS) != 0 ? scratch.log_tables.size() : 0);
  packed(example).fill_tables(weights.data(), scratch.log_tables.data());
}

mrf_answer Runner::run(size_t index, uint32_t worker) {
  context_.throw_if_stopped();
  Worker& scratch = workers_[worker];
  const Run& run = plan_.runs[index];
  const BackendProgram& program = plan_.programs[run.program];
  auto query = sized<mrf_query>();
  query.outputs = outputs_;
  query.log_tables = scratch.log_tables.data();
  query.evidence = run.evidence;
  if (program.estimate().kind == MRF_KIND_STOCHASTIC) {
    query.seed = Random(job_.seed, rounds_ * plan_.runs.size() + index)();
  }
  if (!chains_.empty() && chains_[index] != nullptr) {
    query.continues = 1;
    return program.run(chains_[index], query, scratch.counts.data());
  }
  if (scratch.program != &program) {
    scratch.program = nullptr;
    scratch.state.reset();
    scratch.state = program.new_state();
    scratch.program = &program;
  }
  return program.run(scratch.state, query, scratch.counts.data());
}

std::vector<double>& Runner::residuals(size_t index, const BySlot& weights, uint32_t worker) {
  const Run& whole = plan_.runs[index];
  load(whole.example, weights, worker);
  run(index, worker);
  add_row_counts(example(whole.example), WhichRows::kAll, -1 / whole.weight, counts(worker));
  return counts(worker);
}

void Runner::transfer(Archive& archive) {
  archive(rounds_);
  archive.expect<uint64_t>(chains_.size());
  for (size_t index = 0; index < chains_.size(); ++index) {
    archive.expect<uint8_t>(chains_[index] != nullptr ? 1 : 0);
    if (chains_[index] != nullptr) plan_.programs[plan_.runs[index].program].transfer(chains_[index], archive);
  }
}

}  // namespace mrf::core
