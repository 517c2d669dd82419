#include "host/python/binding/chains.h"

#include <map>
#include <mutex>

#include "core/fork_safe_mutex.h"
#include "mrf/mrf.hpp"

namespace mrf::python {
namespace {

Model chain_model(uint32_t steps, uint32_t tags) {
  Model model;
  const std::vector<double> zeros(size_t{tags} * tags);
  const auto add_unary = [&](uint32_t step) {
    model.add_factor({&step, 1}, std::span(zeros).first(tags), MRF_LOG_VALUES);
  };
  for (uint32_t step = 0; step < steps; ++step) add_unary(model.add_variable(tags));
  add_unary(0);
  add_unary(steps - 1);
  for (uint32_t step = 1; step < steps; ++step) {
    const std::array pair = {step - 1, step};
    if (step == 1) model.add_factor(pair, zeros, MRF_LOG_VALUES);
    if (step > 1) model.add_tied_factor(pair, steps + 2);
  }
  return model;
}

// A session for each length that has come up, until they hold too much.
class ChainSessions {
 public:
  std::shared_ptr<const Session> find(uint32_t steps, uint32_t tags) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = sessions_.find({steps, tags}); found != sessions_.end()) return found->second;
    if (entries_ > kMostEntries) {
      sessions_.clear();
      entries_ = 0;
    }
    auto session = std::make_shared<const Session>(host_.open(chain_model(steps, tags), "chain"));
    entries_ += session->model().graph().entry_total();
    return sessions_[{steps, tags}] = session;
  }

 private:
  static constexpr size_t kMostEntries = size_t{1} << 22;

  Host host_{{.threads = 1}};
  std::map<std::pair<uint32_t, uint32_t>, std::shared_ptr<const Session>> sessions_;
  size_t entries_ = 0;
  core::ForkSafeMutex mutex_;
};

// Never destroyed, since compiled code may still be running as the process exits.
ChainSessions& chain_sessions() {
  static ChainSessions& sessions = *new ChainSessions();
  return sessions;
}

// The root of tags * (tags + steps + 2) = entries.
size_t tag_count(size_t steps, size_t entries) {
  const auto half = static_cast<double>(steps + 2) / 2;
  return std::llround(std::sqrt(half * half + static_cast<double>(entries)) - half);
}

}  // namespace

ChainLogPartition::ChainLogPartition(size_t steps, size_t entries, bool is_normalised)
    : steps_(steps),
      tags_(tag_count(steps, entries)),
      is_normalised_(is_normalised),
      unobserved_(steps, MRF_UNOBSERVED) {}

bool ChainLogPartition::select(const int32_t* evidence) {
  kept_.clear();
  evidence_.clear();
  for (size_t step = 0; step < steps_; ++step) {
    const int32_t tag = evidence[step];
    if (tag == kSkipped) continue;
    if (tag < MRF_UNOBSERVED || tag >= static_cast<int64_t>(tags_)) {
      throw Error(MRF_INVALID, "step " + std::to_string(step) + " has the tag " + std::to_string(tag) +
                                   ", and there are " + std::to_string(tags_) + " tags, numbered from 0");
    }
    kept_.push_back(step);
    evidence_.push_back(tag);
  }
  if (!kept_.empty() && (!chain_ || chain_->variable_count() != kept_.size())) {
    session_ = chain_sessions().find(kept_.size(), tags_);
    chain_.emplace(session_->get(), false);
  }
  return !kept_.empty();
}

const double* ChainLogPartition::gathered(const double* whole, std::vector<double>& copy) const {
  if (kept_.size() == steps_) return whole;
  copy.clear();
  for (const size_t step : kept_) copy.insert(copy.end(), whole + step * tags_, whole + (step + 1) * tags_);
  copy.insert(copy.end(), whole + steps_ * tags_, whole + entry_total());
  return copy.data();
}

// A chain of one step has no transitions.
const double* ChainLogPartition::scattered(const double* of_chain) {
  if (of_chain == nullptr || chain_->entry_total() == entry_total()) return of_chain;
  whole_.assign(entry_total(), 0.0);
  for (size_t k = 0; k < kept_.size(); ++k) std::copy_n(of_chain + k * tags_, tags_, &whole_[kept_[k] * tags_]);
  std::copy(of_chain + kept_.size() * tags_, of_chain + chain_->entry_total(), &whole_[steps_ * tags_]);
  return whole_.data();
}

void ChainLogPartition::evaluate(const mrfkit::Rows& rows, bool wants_counts,
                                 const std::function<void(size_t, double, const double*)>& take) {
  sums_.assign(wants_counts && rows.weights != nullptr ? entry_total() : 0, 0.0);
  for (size_t row = 0; row < rows.count; ++row) {
    const auto give = [&](double log_z, const double* counts) {
      for (size_t entry = 0; entry < sums_.size(); ++entry) sums_[entry] += rows.weights[row] * counts[entry];
      take(row, log_z, wants_counts && rows.weights == nullptr ? counts : nullptr);
    };
    if (!select(rows.evidence + row * steps_)) {
      give(0, std::vector<double>(entry_total()).data());
      continue;
    }
    const double* log_tables = gathered(rows.log_tables + (rows.tables_by_row ? row * entry_total() : 0), log_tables_);
    if (is_normalised_) {
      const double value = log_probability(log_tables, wants_counts);
      give(value, wants_counts ? scattered(slopes_.data()) : nullptr);
    } else {
      chain_->evaluate({1, evidence_.data(), log_tables}, wants_counts,
                       [&](size_t /*first*/, double log_z, const double* counts) { give(log_z, scattered(counts)); });
    }
  }
}

std::pair<double, double> ChainLogPartition::log_measure_and_log_z(const double* log_tables, bool wants_counts) {
  slopes_.assign(wants_counts ? chain_->entry_total() : 0, 0.0);
  std::pair<double, double> logs;
  if (std::ranges::count(evidence_, MRF_UNOBSERVED) == 0) {
    const Graph graph = session_->model().graph();
    logs.first = graph.log_measure(log_tables, evidence_.data());
    for (uint32_t factor = 0; wants_counts && factor < graph.factor_count; ++factor) {
      graph.table_of(factor, slopes_.data())[graph.entry(graph.scope(factor), evidence_.data())] += 1;
    }
  } else {
    chain_->evaluate({1, evidence_.data(), log_tables}, wants_counts,
                     [&](size_t /*first*/, double log_z, const double* counts) {
                       logs.first = log_z;
                       std::copy_n(counts, slopes_.size(), slopes_.begin());
                     });
  }
  chain_->evaluate({1, unobserved_.data(), log_tables}, wants_counts,
                   [&](size_t /*first*/, double log_z, const double* counts) {
                     logs.second = log_z;
                     subtract(counts);
                   });
  return logs;
}

double ChainLogPartition::log_probability(const double* log_tables, bool wants_counts) {
  auto [log_measure, log_z] = log_measure_and_log_z(log_tables, wants_counts);
  // If every path has huge penalties and the tags have no more, rounding has taken the rest from both. Scaled-down
  // penalties give the same probability.
  if (log_z < -MRF_MAX_LOG_VALUE && !(log_measure - log_z < 1e-6 * log_z)) {
    const Graph graph = session_->model().graph();
    mrfkit::Penalties penalties(graph, log_tables);
    while (!penalties.suffice_for(-HUGE_VAL)) penalties.keep_more();
    std::vector<double> scaled(graph.entry_total());
    penalties.write(scaled.data());
    std::tie(log_measure, log_z) = log_measure_and_log_z(scaled.data(), wants_counts);
  }
  if (log_measure != -HUGE_VAL) return log_measure - log_z;
  std::ranges::fill(slopes_, 0.0);
  return log_measure;
}

void ChainLogPartition::subtract(const double* values) {
  if (values != nullptr) std::transform(slopes_.begin(), slopes_.end(), values, slopes_.begin(), std::minus());
}

const double* ChainLogPartition::hessian_product(const double* log_tables, const int32_t* evidence,
                                                 const double* direction) {
  if (!select(evidence)) return nullptr;
  log_tables = gathered(log_tables, log_tables_);
  direction = gathered(direction, direction_);
  const double* product = chain_->hessian_product(log_tables, evidence_.data(), direction);
  if (!is_normalised_) return scattered(product);
  slopes_.assign(chain_->entry_total(), 0.0);
  if (product != nullptr) std::copy_n(product, slopes_.size(), slopes_.begin());
  subtract(chain_->hessian_product(log_tables, unobserved_.data(), direction));
  return scattered(slopes_.data());
}

void ChainLogPartition::find_best(const double* log_tables, const int32_t* evidence, size_t count, int32_t* best) {
  if (!select(evidence)) return;
  std::vector<int32_t> paths(count * kept_.size(), MRF_UNOBSERVED);
  chain_->find_best(gathered(log_tables, log_tables_), evidence_.data(), count, paths.data());
  for (size_t rank = 0; rank < count; ++rank) {
    for (size_t k = 0; k < kept_.size(); ++k) best[rank * steps_ + kept_[k]] = paths[rank * kept_.size() + k];
  }
}

}  // namespace mrf::python
