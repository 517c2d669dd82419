#include "core/execution/batch.h"

#include "core/graph/assignment.h"
#include "core/log_space.h"
#include "core/parallel.h"

namespace mrf::core {
namespace {

constexpr size_t kMostNumbersPerCall = 1 << 20;  // In the copies of its rows and of their answers.
constexpr size_t kMostBatchShards = 1024;
constexpr size_t kMostSummingShards = 32;

// One call of a backend.
struct BatchCall {
  const Signature* signature;  // Null for complete rows.
  std::span<const size_t> rows;
};

// Consecutive calls, which one thread makes. What the shards find is put together in order.
struct BatchShard {
  std::vector<double> counts;
  mrf_outputs outputs = ~mrf_outputs{0};
  mrf_quality quality = MRF_EXACT;
  Digest digest;
};

// Of one thread, for rows that are not next to each other.
struct RowCopies {
  std::vector<int32_t> evidence;
  std::vector<double> log_tables;
  std::vector<double> weights;
  std::vector<uint64_t> seeds;
  AnswerBuffer answers;
};

template <class T>
const T* select_rows(const T* values, size_t width, std::span<const size_t> rows, std::vector<T>& copy) {
  if (values == nullptr) return nullptr;
  if (rows.back() - rows.front() + 1 == rows.size()) return values + rows.front() * width;
  copy.resize(rows.size() * width);
  for (size_t i = 0; i < rows.size(); ++i) std::copy_n(values + rows[i] * width, width, copy.data() + i * width);
  return copy.data();
}

// The measure of a complete row is one entry of each factor.
void answer_complete_rows(const Graph& graph, const Signature& asked, const plugin::Batch& batch,
                          mrf_batch_answer& answer) {
  const RowShape shape(graph, batch);
  answer.outputs = batch.outputs | MRF_LOG_Z;
  answer.quality = MRF_EXACT;
  for (size_t row = 0; row < batch.row_count; ++row) {
    const int32_t* states = batch.evidence_of(row);
    const auto entry_of = [&](uint32_t factor) {
      return graph.table_starts[graph.factor_tables[factor]] + graph.entry(graph.scope(factor), states);
    };
    double log_measure = 0;
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor)
      log_measure += weighted_log(graph.factor_weight(factor), *batch.table_at(row, entry_of(factor)));
    mark_impossible(graph, batch, answer, row);  // That clears it too.
    if (log_measure == kLogZero) continue;
    answer.statuses[row] = MRF_OK;
    answer.log_z[row] = log_measure;
    const mrf_answer one = row_of(answer, shape, row);
    for (uint32_t variable = 0; shape.marginals > 0 && variable < graph.variable_count; ++variable) {
      graph.states_of(variable, one.marginals)[states[variable]] = 1;
    }
    for (uint32_t factor = 0; batch.asks(MRF_COUNTS) && factor < graph.factor_count; ++factor) {
      one.counts[entry_of(factor)] += graph.factor_weight(factor) * (batch.weights != nullptr ? batch.weights[row] : 1);
    }
    if (!batch.asks(MRF_BEST)) continue;
    *one.best_log_measures = log_measure;
    if (asked.maximised.empty()) std::copy_n(states, graph.variable_count, one.best);
    for (const uint32_t variable : asked.maximised) one.best[variable] = states[variable];
  }
}

class BatchRun {
 public:
  BatchRun(ProgramCache& cache, const Signature& asked, const mrf_batch& batch, const BatchOptions& options,
           mrf_batch_answer& answer, Context context)
      : cache_(cache),
        asked_(asked),
        graph_(asked.structure->graph()),
        batch_(&batch, graph_),
        options_(options),
        shape_(graph_, batch),
        answer_(answer),
        context_(context),
        copies_(context.threads()) {}

  Digest run() {
    group();
    cut_into_calls(nullptr, complete_, 1e-8 * graph_.factor_count);
    for (const RowGroup& group : groups_) cut_into_calls(&group.signature, group.rows, seconds_per_row(group));

    const size_t calls_per_shard = divide_up(calls_.size() + 1, most_shards());
    std::vector<BatchShard> shards(divide_up(calls_.size(), calls_per_shard));
    parallel_ranges(context_, calls_.size(), calls_per_shard, [&](size_t begin, size_t end, uint32_t worker) {
      BatchShard& shard = shards[begin / calls_per_shard];
      shard.counts.resize(shape_.summed_counts);
      for (size_t call = begin; call < end; ++call) make(calls_[call], shard, copies_[worker]);
    });
    return join(shards);
  }

 private:
  void group() {
    std::vector<const int32_t*> gappy;
    std::vector<size_t> numbers;
    gappy.reserve(batch_.row_count);
    numbers.reserve(batch_.row_count);
    for (size_t row = 0; row < batch_.row_count; ++row) {
      if (is_complete({batch_.evidence_of(row), graph_.variable_count})) {
        complete_.push_back(row);
      } else {
        gappy.push_back(batch_.evidence_of(row));
        numbers.push_back(row);
      }
    }
    groups_ = group_rows(cache_, asked_, gappy, options_.grouping, context_);
    for (RowGroup& group : groups_) {
      for (size_t& row : group.rows) row = numbers[row];
    }
  }

  // A small group is one call, and is planned by the thread that makes it.
  double seconds_per_row(const RowGroup& group) const {
    constexpr size_t kSmallGroup = 4;
    try {
      return group.rows.size() <= kSmallGroup ? 0 : cache_.plan(group.signature, context_).seconds;
    } catch (const Error& error) {
      if (error.status() != MRF_IMPOSSIBLE) throw;
      return 0;
    }
  }

  void cut_into_calls(const Signature* signature, std::span<const size_t> rows, double seconds) {
    const size_t numbers = batch_.row_entries + shape_.marginals + shape_.counts + graph_.variable_count + 1;
    const size_t most = std::min(rows_per_call(seconds), std::max<size_t>(kMostNumbersPerCall / numbers, 8));
    for (size_t first = 0; first < rows.size(); first += most) {
      calls_.push_back({signature, rows.subspan(first, std::min(most, rows.size() - first))});
    }
  }

  size_t most_shards() const {
    if (shape_.summed_counts == 0) return kMostBatchShards;
    return std::clamp<size_t>(cache_.memory_limit() / 4 / (sizeof(double) * shape_.summed_counts), 1,
                              kMostSummingShards);
  }

  void make(const BatchCall& call, BatchShard& shard, RowCopies& copies) {
    context_.throw_if_stopped();
    const std::span rows = call.rows;
    plugin::Batch part = batch_;
    part.row_count = rows.size();
    part.evidence = select_rows(batch_.evidence, graph_.variable_count, rows, copies.evidence);
    part.row_log_tables = select_rows(batch_.row_log_tables, batch_.row_entries, rows, copies.log_tables);
    part.weights = select_rows(batch_.weights, 1, rows, copies.weights);
    part.seeds = select_rows(batch_.seeds, 1, rows, copies.seeds);

    const bool in_place = rows.back() - rows.front() + 1 == rows.size() && options_.marginals_of.empty();
    mrf_batch_answer found = in_place ? answer_ : copies.answers.for_batch(rows.size(), shape_);
    if (in_place) for_each_row_array(shape_, [&](auto array, size_t length) { found.*array += rows.front() * length; });
    if (shape_.summed_counts > 0) found.counts = shard.counts.data();

    if (call.signature == nullptr) {
      answer_complete_rows(graph_, asked_, part, found);
    } else {
      ask_backend(*call.signature, part, found, shard.digest);
    }
    shard.outputs &= found.outputs;
    shard.quality = std::max(shard.quality, found.quality);
    if (!in_place) put_in_place(rows, found);
    const auto done = static_cast<double>(rows_done_ += rows.size());
    if (options_.stage != nullptr) context_.progress(options_.stage, done / static_cast<double>(batch_.row_count));
  }

  void ask_backend(const Signature& signature, const mrf_batch& part, mrf_batch_answer& found, Digest& digest) const {
    try {
      const Lease lease(cache_, signature, part.evidence, context_);
      digest.add(lease.program());
      lease.run_batch(context_, part, found, digest.runs, options_.row_time_limit);
    } catch (const Error& error) {
      if (error.status() != MRF_IMPOSSIBLE) throw;  // A plan can show that the whole measure is zero.
      for (size_t row = 0; row < part.row_count; ++row) mark_impossible(graph_, part, found, row);
      found.outputs = part.outputs | MRF_LOG_Z;
      found.quality = MRF_EXACT;
    }
  }

  void put_in_place(std::span<const size_t> rows, const mrf_batch_answer& found) const {
    RowShape whole = shape_;
    if (!options_.marginals_of.empty()) whole.marginals = 0;
    for_each_row_array(whole, [&](auto array, size_t length) {
      for (size_t i = 0; length > 0 && i < rows.size(); ++i) {
        std::copy_n(found.*array + i * length, length, answer_.*array + rows[i] * length);
      }
    });
    if (whole.marginals == shape_.marginals) return;
    const size_t width = row_shape(graph_, batch_, options_.marginals_of).marginals;
    for (size_t i = 0; i < rows.size(); ++i) {
      double* next = answer_.marginals + rows[i] * width;
      for (const uint32_t variable : options_.marginals_of) {
        next = std::ranges::copy(graph_.states_of(variable, found.marginals + i * shape_.marginals), next).out;
      }
    }
  }

  Digest join(std::span<const BatchShard> shards) const {
    Digest digest;
    answer_.outputs = batch_.outputs | MRF_LOG_Z;
    answer_.quality = MRF_EXACT;
    std::fill_n(answer_.counts, shape_.summed_counts, 0.0);
    for (const BatchShard& shard : shards) {
      answer_.outputs &= shard.outputs;
      answer_.quality = std::max(answer_.quality, shard.quality);
      for (size_t entry = 0; entry < shard.counts.size(); ++entry) answer_.counts[entry] += shard.counts[entry];
      digest.add(shard.digest);
    }
    return digest;
  }

  ProgramCache& cache_;
  const Signature& asked_;
  const Graph& graph_;
  plugin::Batch batch_;
  const BatchOptions& options_;
  RowShape shape_;  // As a backend answers, with all marginals.
  mrf_batch_answer& answer_;
  Context context_;

  std::vector<size_t> complete_;
  std::vector<RowGroup> groups_;
  std::vector<BatchCall> calls_;
  std::vector<RowCopies> copies_;
  std::atomic<size_t> rows_done_ = 0;
};

}  // namespace

RowShape row_shape(const Graph& graph, const mrf_batch& batch, Scope marginals_of) {
  RowShape shape(graph, batch);
  if (shape.marginals == 0 || marginals_of.empty()) return shape;
  shape.marginals = 0;
  for (const uint32_t variable : marginals_of) shape.marginals += graph.cardinalities[variable];
  return shape;
}

Digest run_batch(ProgramCache& cache, const Signature& asked, const mrf_batch& batch, const BatchOptions& options,
                 mrf_batch_answer& answer, Context context) {
  return BatchRun(cache, asked, batch, options, answer, context).run();
}

}  // namespace mrf::core
