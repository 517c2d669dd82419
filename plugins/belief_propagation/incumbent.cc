#include "plugins/belief_propagation/incumbent.h"

#include <algorithm>
#include <utility>

#include "core/elimination/domains.h"
#include "core/graph/strides.h"
#include "core/graph/table_scale.h"

namespace mrf::belief_propagation {
namespace {

enum Flag : uint8_t { kQueued = 1, kChanged = 2 };

// A zero counts as a steep but finite loss, so that a climb can cross one and mend it.
constexpr double kZeroPenalty = -1e4;
constexpr double kLeastGain = 1e-9;

}  // namespace

Incumbent::Incumbent(const Graph& model, const core::Incidence& incidence)
    : model_(model),
      incidence_(incidence),
      best_(model.variable_count),
      candidate_(model.variable_count),
      scores_(core::most_states(model)),
      queue_(model.variable_count),
      flags_(model.variable_count) {
  changed_.reserve(model.variable_count);
}

void Incumbent::reset(const mrf_query& query) {
  log_tables_ = query.log_tables;
  evidence_ = query.evidence;
  unit_ = core::typical_range(model_, log_tables_);
  log_measure_ = core::kLogZero;
  if (query.start == nullptr) return;
  std::copy_n(query.start, candidate_.size(), candidate_.begin());
  offer();
}

void Incumbent::score_states(uint32_t variable) {
  const std::span<double> scores(scores_.data(), model_.cardinalities[variable]);
  std::fill(scores.begin(), scores.end(), 0);
  factors_read_ += incidence_.factors_of(variable).size();
  for (const uint32_t factor : incidence_.factors_of(variable)) {
    const auto [entry, stride] =
        core::line_through(model_, model_.scope(factor), variable, [&](uint32_t other) { return candidate_[other]; });
    const double* table = model_.table_of(factor, log_tables_).data() + entry;
    for (size_t state = 0; state < scores.size(); ++state)
      scores[state] += table[state * stride] == core::kLogZero ? kZeroPenalty * unit_ : table[state * stride];
  }
}

void Incumbent::enqueue(uint32_t variable) {
  if (!is_free(variable) || (flags_[variable] & kQueued) != 0) return;
  flags_[variable] |= kQueued;
  queue_[(queue_start_ + queue_length_++) % queue_.size()] = variable;
}

// Its states must have been scored. Returns the gain.
double Incumbent::move(uint32_t variable, int32_t state) {
  if ((flags_[variable] & kChanged) == 0) changed_.push_back(variable);
  flags_[variable] |= kChanged;
  for (const uint32_t factor : incidence_.factors_of(variable)) {
    for (const uint32_t other : model_.scope(factor)) {
      if (other != variable) enqueue(other);
    }
  }
  return scores_[state] - scores_[std::exchange(candidate_[variable], state)];
}

// Until no single variable has a better state. Returns the gain.
double Incumbent::climb() {
  double gain = 0;
  while (queue_length_ > 0) {
    const uint32_t variable = queue_[queue_start_];
    queue_start_ = (queue_start_ + 1) % queue_.size();
    --queue_length_;
    flags_[variable] &= ~kQueued;
    score_states(variable);
    const auto top = std::max_element(scores_.begin(), scores_.begin() + model_.cardinalities[variable]);
    if (*top > scores_[candidate_[variable]] + kLeastGain * (unit_ + 1e-3 * std::abs(*top)))
      gain += move(variable, static_cast<int32_t>(top - scores_.begin()));
  }
  return gain;
}

void Incumbent::offer() {
  const auto keep_if_better = [&] {
    const double log_measure = model_.log_measure(log_tables_, candidate_.data());
    if (log_measure <= log_measure_) return;
    log_measure_ = log_measure;
    best_ = candidate_;
  };
  keep_if_better();
  for (uint32_t variable = 0; variable < model_.variable_count; ++variable) enqueue(variable);
  climb();
  keep_if_better();
  for (const uint32_t variable : changed_) flags_[variable] = 0;
  changed_.clear();
}

bool Incumbent::changes_avoid_zeros() const {
  return std::ranges::all_of(changed_, [&](uint32_t variable) {
    return std::ranges::all_of(incidence_.factors_of(variable), [&](uint32_t factor) {
      return model_.table_of(factor, log_tables_)[model_.entry(model_.scope(factor), candidate_.data())] !=
             core::kLogZero;
    });
  });
}

// Near a hub one move reads most of the model, so the work is bounded as well as the moves.
void Incumbent::perturb(uint64_t times, core::Random& random) {
  constexpr uint64_t kClimbsPerMove = 20;
  if (log_measure_ == core::kLogZero || best_.empty() || times == 0) return;
  candidate_ = best_;
  const uint64_t usual_degree = 1 + model_.scope_starts[model_.factor_count] / model_.variable_count;
  const uint64_t most_read = factors_read_ + times * usual_degree * kClimbsPerMove;
  bool improved = false;
  for (; times > 0 && factors_read_ < most_read; --times) {
    const uint32_t variable = random.below(model_.variable_count);
    const auto state = static_cast<int32_t>(random.below(model_.cardinalities[variable]));
    if (!is_free(variable) || state == candidate_[variable]) continue;
    score_states(variable);
    double gain = move(variable, state);
    gain += climb();
    const bool better = gain > kLeastGain * unit_ && changes_avoid_zeros();
    improved |= better;
    for (const uint32_t moved : changed_) {
      (better ? best_ : candidate_)[moved] = (better ? candidate_ : best_)[moved];
      flags_[moved] = 0;
    }
    changed_.clear();
  }
  if (improved) log_measure_ = model_.log_measure(log_tables_, best_.data());
}

}  // namespace mrf::belief_propagation
