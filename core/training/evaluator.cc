#include "core/training/evaluator.h"

#include <algorithm>
#include <numeric>

#include "core/random.h"

namespace mrf::core {

void transfer_chains(Context context, const Lease& lease, Archive& archive) {
  const Program& program = lease.program();
  std::vector<uint8_t> bytes;
  if (!archive.restoring()) {
    bytes.resize(program.save_state(lease.state(), nullptr, 0));
    if (program.save_state(lease.state(), bytes.data(), bytes.size()) != bytes.size()) {
      throw Error(MRF_FAILED, "the backend could not save its state");
    }
  }
  archive(bytes);
  if (archive.restoring() && !bytes.empty()) program.load_state(context, lease.state(), bytes.data(), bytes.size());
}

Evaluator::Evaluator(Context context, const TrainingJob& job, Examples examples, mrf_outputs outputs,
                     double evaluations)
    : context_(context),
      job_(job),
      examples_(examples),
      outputs_(outputs),
      cache_(job.backend, job.memory_limit),
      summands_(context, cache_, job, examples, outputs, evaluations),
      workers_(context.threads()) {}

void Evaluator::prepare() {
  if (slots_) return;
  if (kind() == MRF_KIND_STOCHASTIC && outputs_ == MRF_COUNTS) start_chains();
  pack_examples();
}

void Evaluator::pack_examples() {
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

// Summands that do not fit in half the memory start their chains afresh each time.
void Evaluator::start_chains() {
  double room = static_cast<double>(job_.memory_limit) / 2;
  for (const Summand& summand : summands()) {
    const mrf_estimate& cost = summands_.estimate(summand);
    const bool samples = cost.kind == MRF_KIND_STOCHASTIC;
    if (samples) room -= cost.state_bytes;
    chains_.emplace_back();
    if (!samples || room < 0) continue;
    chains_.back() = std::make_unique<Lease>(cache_, summands_.signature(summand), nullptr, context_, Lease::kLasting);
  }
}

// Besides the backend's work and the map's, there is the call, and counts to clear and to check.
double Evaluator::seconds(const Summand& summand) const {
  const auto entries = static_cast<double>(Graph(examples_[summand.example]->graph).entry_total());
  return static_cast<double>(summand.row_count) * summands_.estimate(summand).seconds +
         packed(summand.example).seconds() + 1e-9 * (300 + entries);
}

void Evaluator::load(size_t example, const BySlot& weights, uint32_t worker) {
  Worker& scratch = workers_[worker];
  scratch.log_tables.resize(Graph(examples_[example]->graph).entry_total() + kEntryPadding);
  scratch.counts.resize((outputs_ & MRF_COUNTS) != 0 ? scratch.log_tables.size() : 0);
  packed(example).fill_tables(weights.data(), scratch.log_tables.data());
}

mrf_answer Evaluator::evaluate(size_t index, uint32_t worker, std::optional<Lease>& lease) {
  context_.throw_if_stopped();
  Worker& scratch = workers_[worker];
  const Summand& summand = summands()[index];
  const Lease* chains = chains_.empty() ? nullptr : chains_[index].get();
  const Signature& signature = summands_.signature(summand);
  if (signature.outputs == 0) {
    std::ranges::fill(scratch.counts, 0.0);
    return {.size = sizeof(mrf_answer), .quality = MRF_EXACT};
  }
  if (chains == nullptr && (!lease || lease->signature() != signature))
    lease.emplace(cache_, signature, nullptr, context_);
  auto answer = sized<mrf_answer>();
  if (summand.row_weights != nullptr) {
    const mrf_batch_answer rows = run_rows(summand, summand.row_weights, *lease, scratch);
    answer.quality = rows.quality;
    answer.log_z = std::inner_product(rows.log_z, rows.log_z + summand.row_count, summand.row_weights, 0.0);
    return answer;
  }

  auto query = sized<mrf_query>();
  query.outputs = outputs_;
  query.log_tables = scratch.log_tables.data();
  query.evidence = summand.evidence;
  query.continues = chains != nullptr ? 1 : 0;
  if (summands_.estimate(summand).kind == MRF_KIND_STOCHASTIC) {
    query.seed = Random(job_.seed, rounds_ * summands().size() + index)();
  }
  if ((outputs_ & MRF_COUNTS) != 0) answer.counts = scratch.counts.data();
  (chains != nullptr ? *chains : *lease).run(context_, query, answer, scratch.unheard);
  return answer;
}

// With weights, the counts are summed into the worker's.
mrf_batch_answer Evaluator::run_rows(const Summand& summand, const double* weights, const Lease& lease,
                                     Worker& scratch) const {
  const mrf_batch batch = {.size = sizeof(mrf_batch),
                           .outputs = outputs_,
                           .row_count = summand.row_count,
                           .evidence = summand.evidence,
                           .log_tables = scratch.log_tables.data(),
                           .weights = weights};
  mrf_batch_answer rows = scratch.rows.for_batch(batch.row_count, {lease.signature().structure->graph(), batch});
  std::ranges::fill(scratch.counts, 0.0);
  if (weights != nullptr) rows.counts = scratch.counts.data();
  lease.run_batch(context_, batch, rows, scratch.unheard);
  if (std::count(rows.statuses, rows.statuses + batch.row_count, MRF_IMPOSSIBLE) > 0) throw_impossible();
  return rows;
}

const double* Evaluator::counts_by_row(size_t index, uint32_t worker) {
  const Summand& summand = summands()[index];
  const Lease lease(cache_, summands_.signature(summand), nullptr, context_);
  return run_rows(summand, nullptr, lease, workers_[worker]).counts;
}

std::vector<double>& Evaluator::residuals(size_t index, const BySlot& weights, uint32_t worker) {
  const Summand& whole = summands()[index];
  load(whole.example, weights, worker);
  std::optional<Lease> lease;
  evaluate(index, worker, lease);
  add_row_counts(example(whole.example), WhichRows::kAll, -1 / whole.weight, counts(worker));
  return counts(worker);
}

void Evaluator::transfer(Archive& archive) {
  archive(rounds_);
  archive.expect<uint64_t>(chains_.size());
  for (const auto& chains : chains_) {
    archive.expect<uint8_t>(chains != nullptr ? 1 : 0);
    if (chains != nullptr) transfer_chains(context_, *chains, archive);
  }
}

}  // namespace mrf::core
