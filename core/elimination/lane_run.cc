#include "core/elimination/lane_run.h"

#include <cfenv>
#include <numeric>

#include "core/log_space.h"
#include "core/parallel.h"

namespace mrf::core {
namespace {

// As in underflow.h. A derivative can also overflow, at an entry whose own value is zero.
constexpr int kOutOfRange = FE_UNDERFLOW | FE_OVERFLOW;

void fill_lanes(Lanes& lanes, double value) { std::ranges::fill(lanes.values, value); }

}  // namespace

LaneRun::Scratch::Scratch(const LanePlan& plan, double* memory) {
  const size_t entries = plan.leaves_->model_entry_total();
  const auto take = [&]<class T>(T*& array, size_t count) {
    array = memory != nullptr ? reinterpret_cast<T*>(memory + size) : nullptr;
    size += kLanes * divide_up(count * sizeof(T), sizeof(Lanes));
  };
  take(arena, plan.schedule_.arena_size);
  take(choices, plan.outputs_ == MRF_BEST ? plan.leaves_->graph().factor_count + plan.schedule_.factors.size() : 0);
  take(shared, entries);
  for (PartialSums*& each : sums) take(each, (plan.outputs_ & MRF_COUNTS) != 0 ? entries : 0);
}

size_t LaneRun::scratch_size(const LanePlan& plan) { return Scratch(plan, nullptr).size; }

LaneRun::LaneRun(const LanePlan& plan, double* scratch, const mrf_batch& batch, mrf_batch_answer& answer)
    : plan_(plan),
      schedule_(plan.schedule_),
      leaves_(*plan.leaves_),
      graph_(leaves_.graph()),
      batch_(&batch, leaves_.model()),
      answer_(answer),
      scratch_(plan, scratch),
      logs_(plan.outputs_ == MRF_BEST) {
  for (; leaves_.is_of_model(leaves_.source(model_tables_)); ++model_tables_) {
    const Leaves::Source& source = leaves_.source(model_tables_);
    if (shared_tables_ == model_tables_ && source.start < batch_.shared_entries && !source.is_pinned) ++shared_tables_;
  }
  const bool sums_counts = batch_.asks(MRF_COUNTS) && batch_.weights != nullptr;
  memory_ = {scratch_.arena,   static_cast<uint32_t>(graph_.table_starts[shared_tables_]),
             scratch_.shared,  sums_counts ? &weights_ : nullptr,
             scratch_.sums[0], scratch_.sums[1]};
}

void LaneRun::run(plugin::Context context) {
  if (!load_shared_tables()) return;
  if (memory_.weights != nullptr) std::fill_n(memory_.sums, memory_.shared_end, PartialSums{});
  const auto run_block = [&](size_t first, size_t count) {
    load_block(first, count);
    if (!logs_) return sum_block();
    maximise_block();
    return true;
  };
  const auto rows_between_polls = kLanes * static_cast<size_t>(1 + 1e-3 / schedule_.seconds);
  for (size_t first = 0; first < batch_.row_count; first += kLanes) {
    if (first > 0 && first % rows_between_polls == 0) context.throw_if_stopped();
    const size_t count = std::min(kLanes, batch_.row_count - first);
    // The processor does not say which lane left the range, so then each row goes alone.
    if (run_block(first, count) || count == 1) continue;
    for (size_t row = first; row < first + count; ++row) run_block(row, 1);
  }
  if (memory_.weights != nullptr) write_summed_counts();
  answer_.outputs = logs_ ? batch_.outputs : batch_.outputs | MRF_LOG_Z;
  answer_.quality = MRF_EXACT;
}

// Returns false if their range is too wide.
bool LaneRun::load_shared_tables() {
  long double log_scale = 0;
  for (uint32_t table = 0; table < shared_tables_; ++table) {
    const Leaves::Source& source = leaves_.source(table);
    const std::span values(scratch_.shared + graph_.table_starts[table], size_of(table));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = batch_.log_tables[source.start + leaves_.entry_of(source, i)];
    const double greatest = *std::max_element(values.begin(), values.end());
    if (logs_ || greatest == kLogZero) continue;
    log_scale += static_cast<long double>(greatest) * source.leaf_count;
    for (double& value : values) {
      value -= greatest;
      if (value < kLeastScaledLog && value != kLogZero) return false;
    }
  }
  shared_log_scale_ = static_cast<double>(log_scale);
  if (!logs_) exp_shifted({scratch_.shared, memory_.shared_end}, 0, scratch_.shared);
  for (uint32_t table = 0; table < shared_tables_; ++table) {
    if (!schedule_.is_left_operand[table]) continue;
    for (size_t entry = graph_.table_starts[table]; entry < graph_.table_starts[table + 1]; ++entry) {
      fill_lanes(scratch_.arena[entry], scratch_.shared[entry]);
    }
  }
  fill_lanes(scratch_.arena[graph_.entry_total() - 1], logs_ ? 0 : 1);
  return true;
}

void LaneRun::load_block(size_t first_row, size_t row_count) {
  first_row_ = first_row;
  row_count_ = row_count;
  for (size_t lane = 0; lane < kLanes; ++lane)
    evidence_[lane] = batch_.evidence_of(first_row + std::min(lane, row_count - 1));
  indicate_states(plan_.states_, evidence_, logs_, scratch_.arena + leaves_.model_entry_total());
  fill_lanes(log_scale_, shared_log_scale_);
  for (uint32_t table = shared_tables_; table < model_tables_; ++table) gather(table);
}

void LaneRun::gather(uint32_t table) {
  const Leaves::Source& source = leaves_.source(table);
  const std::span entries(scratch_.arena + graph_.table_starts[table], size_of(table));
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const double* logs = batch_.table_at(first_row_ + std::min(lane, row_count_ - 1), source.start);
    if (source.is_pinned) logs += leaves_.pinned_offset(source.leaf, evidence_[lane]);
    for (size_t i = 0; i < entries.size(); ++i) entries[i][lane] = logs[leaves_.entry_of(source, i)];
  }
  if (!logs_) exponentiate_lanes(entries, source.leaf_count, log_scale_);
}

bool LaneRun::agrees_with_fixed_states(size_t lane) const {
  const int32_t* evidence = evidence_[lane];
  for (const uint32_t variable : plan_.homeless_) {
    if (evidence[variable] >= 0 && evidence[variable] != leaves_.fixed_state(variable, evidence)) return false;
  }
  return true;
}

// Returns false, and has answered no row, if a number left the range of doubles.
bool LaneRun::sum_block() {
  if (std::fetestexcept(kOutOfRange) != 0) std::feclearexcept(kOutOfRange);
  Lanes* arena = scratch_.arena;
  arena[schedule_.exponent] = {};
  run_lane_steps(schedule_.forward, schedule_.shapes.data(), memory_);
  const Lanes root = arena[schedule_.root];
  std::array<mrf_status, kLanes> statuses = {};
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const bool is_possible = root[lane] > 0 && agrees_with_fixed_states(lane);
    statuses[lane] = std::isnan(log_scale_[lane]) ? MRF_UNSUPPORTED : is_possible ? MRF_OK : MRF_IMPOSSIBLE;
  }
  if (batch_.asks(kBeliefs)) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      arena[schedule_.root_derivative][lane] = statuses[lane] == MRF_OK ? 1 / root[lane] : 0;
      weights_[lane] = memory_.weights != nullptr && lane < row_count_ ? batch_.weights[first_row_ + lane] : 0;
    }
    run_lane_steps(schedule_.reverse, schedule_.shapes.data(), memory_);
  }
  if (std::fetestexcept(kOutOfRange) != 0) return false;

  if (batch_.asks(MRF_MARGINALS)) {
    Lanes* indicators = arena + leaves_.model_entry_total();
    turn_into_marginals(plan_.states_, indicators, indicators + schedule_.leaf_derivatives);
  }
  const Lanes log_z = log_lanes(root, arena[schedule_.exponent], log_scale_);
  for (size_t lane = 0; lane < row_count_; ++lane) {
    answer_.statuses[first_row_ + lane] = statuses[lane];
    if (statuses[lane] != MRF_OK) continue;
    answer_.log_z[first_row_ + lane] = log_z[lane];
    if (batch_.asks(MRF_MARGINALS)) write_marginals(lane);
    if (batch_.asks(MRF_COUNTS) && (memory_.weights == nullptr || shared_tables_ < model_tables_)) write_counts(lane);
  }
  std::swap(memory_.sums, memory_.new_sums);
  return true;
}

void LaneRun::write_marginals(size_t lane) const {
  const Graph& model = leaves_.model();
  const Lanes* by_state = scratch_.arena + leaves_.model_entry_total() + schedule_.leaf_derivatives;
  double* marginals = answer_.marginals + (first_row_ + lane) * model.state_total();
  if (plan_.states_.size() < model.state_total()) std::fill_n(marginals, model.state_total(), 0.0);
  for (const auto place : plan_.state_places_) marginals[place] = (*by_state++)[lane];
  for (const uint32_t variable : plan_.homeless_) {
    model.states_of(variable, marginals)[leaves_.fixed_state(variable, evidence_[lane])] = 1;
  }
}

// Where counts are summed, those of the shared tables wait until the end.
void LaneRun::write_counts(size_t lane) const {
  const bool sums = memory_.weights != nullptr;
  const size_t entry_total = leaves_.model().entry_total();
  double* all = answer_.counts + (sums ? 0 : (first_row_ + lane) * entry_total);
  if (!sums) std::fill_n(all, entry_total, 0.0);
  const double weight = sums ? weights_[lane] : 1;
  const Lanes* derivatives = scratch_.arena + schedule_.leaf_derivatives;
  for (uint32_t table = sums ? shared_tables_ : 0; table < model_tables_; ++table) {
    const Leaves::Source& source = leaves_.source(table);
    double* counts = all + source.start + (source.is_pinned ? leaves_.pinned_offset(source.leaf, evidence_[lane]) : 0);
    for (size_t i = 0, entry = graph_.table_starts[table]; i < size_of(table); ++i, ++entry) {
      counts[leaves_.entry_of(source, i)] += weight * (value_at(entry, lane) * derivatives[entry][lane]);
    }
  }
}

void LaneRun::write_summed_counts() const {
  for (uint32_t table = 0; table < shared_tables_; ++table) {
    const Leaves::Source& source = leaves_.source(table);
    for (size_t i = 0, entry = graph_.table_starts[table]; i < size_of(table); ++i, ++entry) {
      const auto& parts = memory_.sums[entry].values;
      answer_.counts[source.start + leaves_.entry_of(source, i)] +=
          std::transform_reduce(std::begin(parts), std::end(parts), 0.0, std::plus(),
                                [&](double part) { return part * scratch_.shared[entry]; });
    }
  }
}

void LaneRun::maximise_block() {
  run_lane_steps(schedule_.forward, schedule_.shapes.data(), memory_);
  for (size_t lane = 0; lane < row_count_; ++lane) {
    const size_t row = first_row_ + lane;
    const double log_measure = scratch_.arena[schedule_.root][lane];
    answer_.statuses[row] = log_measure == kLogZero || !agrees_with_fixed_states(lane) ? MRF_IMPOSSIBLE : MRF_OK;
    if (answer_.statuses[row] != MRF_OK) continue;
    answer_.best_log_measures[row] = log_measure;
    trace_back(lane, answer_.best + row * graph_.variable_count);
  }
}

// From the root down, the entry that a product has and its greatest term give the entries that its factors have.
void LaneRun::trace_back(size_t lane, int32_t* assignment) const {
  uint32_t* choices = scratch_.choices;
  choices[graph_.factor_count + schedule_.factors.size() - 1] = 0;
  for (size_t product = schedule_.factors.size(); product-- > 0;) {
    const LaneStep& step = schedule_.forward[product];
    const LaneShape& shape = schedule_.shapes[step.size];
    const auto [left, right] = shape.kept[choices[graph_.factor_count + product]];
    double greatest = kLogZero;
    size_t best = 0;
    for (size_t term = 0; shape.summed.size() > 1 && term < shape.summed.size(); ++term) {
      const auto [a, b] = shape.summed[term];
      const double value = scratch_.arena[step.left + left + a][lane] + value_at(step.right + right + b, lane);
      best = value > greatest ? term : best;
      greatest = std::max(greatest, value);
    }
    choices[schedule_.factors[product][0]] = left + shape.summed[best][0];
    choices[schedule_.factors[product][1]] = right + shape.summed[best][1];
  }
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    const std::optional<uint32_t> home = leaves_.home(variable);
    assignment[variable] = static_cast<int32_t>(home ? choices[*home] : 0);
  }
  leaves_.restore_states(evidence_[lane], assignment);
}

}  // namespace mrf::core
