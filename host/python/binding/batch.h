// LogPartition over batches, for numpy and for XLA alike.
#pragma once

#include <cmath>
#include <functional>
#include <optional>

#include "host/python/binding/broadcasting.h"
#include "mrfkit/log_partition.hpp"

namespace mrf::python {

// The function is a mrfkit::LogPartition, or a ChainLogPartition.
template <class Function, class Real>
class BatchedLogPartition {
 public:
  // A sampler strays to log-values that are NaN or huge, or that make the evidence impossible, and must be able to come
  // back. So unless this is `strict`, such an item gives NaN, or samples that are all unobserved. Any other fault
  // throws.
  BatchedLogPartition(Function function, Items<const Real> log_tables, Items<const int32_t> evidence, bool strict)
      : function_(std::move(function)), log_tables_(log_tables), evidence_(evidence), strict_(strict) {}

  // An item of `log_z` is one number, or that and what rounding took from it. Those of `weights` are single numbers.
  // Those of `counts` have the length zero if the gradient is not wanted. Along an axis where both `counts` and the
  // tables have one item, the counts are summed.
  void evaluate(Items<Real> log_z, Items<Real> counts, std::optional<Items<const Real>> weights = {}) {
    const Batch batch = checked_batch(log_z.shape.first(log_z.shape.size() - 1));
    if (counts.length() > 0) batch.check(counts, function_.entry_total());
    if (weights) batch.check(*weights, 1);
    const Outputs outputs = {batch, log_z, counts, weights, counts.length() > 0 && counts.count < batch.size()};
    if (batch.size() == 0) std::fill_n(counts.data, counts.count * counts.length(), Real{0});
    if (outputs.sums || log_tables_.count < batch.size()) {
      for (const auto& items : outputs.sums ? batch.group_by(counts) : batch.group_by(log_tables_)) {
        evaluate_items(items, false, outputs);
      }
    } else if (batch.size() > 0) {
      std::vector<size_t> items(batch.size());
      std::iota(items.begin(), items.end(), 0);
      evaluate_items(items, true, outputs);
    }
  }

  // The gradient of the sum of weight * log Z, given `sums`, which is that for weights of 1. Most often the weights
  // that are summed together are equal, and then no backend is needed.
  void reweigh(Items<const Real> weights, Items<const Real> sums, Items<Real> counts) {
    std::vector<int64_t> shape(weights.shape.begin(), weights.shape.end() - 1);
    for (size_t axis = 0; axis < std::min(shape.size(), counts.shape.size()); ++axis) {
      if (shape[axis] == 1) shape[axis] = counts.shape[axis];
    }
    const Batch batch = checked_batch(shape);
    batch.check(weights, 1);
    batch.check(sums, function_.entry_total());
    batch.check(counts, function_.entry_total());
    std::fill_n(counts.data, counts.count * counts.length(), Real{0});
    for (const auto& items : batch.group_by(counts)) {
      const Real first = *batch.item(weights, items.front());
      const auto all = [&](const auto& test) { return std::ranges::all_of(items, test); };
      const bool are_finite = all([&](size_t item) { return std::isfinite(*batch.item(weights, item)); });
      if (are_finite && !all([&](size_t item) { return *batch.item(weights, item) == first; })) {
        evaluate_items(items, false, {batch, std::nullopt, counts, weights, true});
        continue;
      }
      const Real* given = batch.item(sums, items.front());
      std::transform(given, given + counts.length(), batch.item(counts, items.front()),
                     [&](Real sum) { return are_finite ? first * sum : NAN; });
    }
  }

  // The sum of weight * Hessian * direction, along the axes where `products` has one item. `weights` has the shape of
  // the batch. A direction means nothing where a table is zero, and is often NaN there.
  void hessian_product(Items<const Real> weights, Items<const Real> directions, Items<Real> products) {
    const Batch batch = checked_batch(weights.shape.first(weights.shape.size() - 1));
    const size_t length = function_.entry_total();
    batch.check(directions, length);
    batch.check(products, length);
    std::vector<double> sums(products.count * length);
    std::vector<double> direction(length + 1);
    for (size_t item = 0; item < batch.size() && length > 0; ++item) {
      const double* log_tables = batch.gather(log_tables_, {&item, 1}, widened_);
      std::transform(log_tables, log_tables + length, batch.item(directions, item), direction.begin(),
                     [](double value, Real along) { return value == -HUGE_VAL ? Real{0} : along; });
      double* sum = &sums[batch.index_in(products, item) * length];
      try {
        const double* product = function_.hessian_product(log_tables, batch.item(evidence_, item), direction.data());
        for (size_t entry = 0; product != nullptr && entry < length; ++entry)
          sum[entry] += *weights[item] * product[entry];
      } catch (const Error& error) {
        const auto is_valid = [](double along) { return std::abs(along) <= MRF_MAX_DIRECTION; };
        if (strict_ || (!function_.has_strayed(error, log_tables) && std::ranges::all_of(direction, is_valid))) throw;
        std::fill_n(sum, length, NAN);
      }
    }
    std::ranges::copy(sums, products.data);
  }

  // An item of `seeds` is two words, and one of `samples` is some assignments.
  void draw(Items<const uint32_t> seeds, Items<int32_t> samples, const std::function<bool()>& cancelled = nullptr) {
    const Batch batch = checked_batch(samples.shape.first(samples.shape.size() - 2));
    const size_t count = samples.shape[samples.shape.size() - 2];
    batch.check(seeds, 2);
    Batch(samples.shape.first(samples.shape.size() - 1)).check(samples, function_.variable_count());
    for (size_t item = 0; item < batch.size() && !(cancelled && cancelled()); ++item) {
      const double* log_tables = batch.gather(log_tables_, {&item, 1}, widened_);
      const uint32_t* words = batch.item(seeds, item);
      int32_t* assignments = samples[item * count];
      std::fill_n(assignments, count * function_.variable_count(), MRF_UNOBSERVED);
      try {
        function_.draw(log_tables, batch.item(evidence_, item), uint64_t{words[0]} << 32 | words[1], count,
                       assignments);
      } catch (const Error& error) {
        if (strict_ || !function_.has_strayed(error, log_tables)) throw;
      }
    }
  }

  // An item of `best` is some assignments. Those that are not found, or are of an item that has strayed, are
  // unobserved.
  void find_best(Items<int32_t> best) {
    const Batch batch = checked_batch(best.shape.first(best.shape.size() - 2));
    const size_t count = best.shape[best.shape.size() - 2];
    Batch(best.shape.first(best.shape.size() - 1)).check(best, function_.variable_count());
    std::fill_n(best.data, best.count * best.length(), MRF_UNOBSERVED);
    for (size_t item = 0; item < batch.size(); ++item) {
      const double* log_tables = batch.gather(log_tables_, {&item, 1}, widened_);
      try {
        function_.find_best(log_tables, batch.item(evidence_, item), count, best[item * count]);
      } catch (const Error& error) {
        if (!function_.has_strayed(error, log_tables)) throw;
      }
    }
  }

 private:
  struct Outputs {
    const Batch& batch;
    std::optional<Items<Real>> log_z;
    Items<Real> counts;
    std::optional<Items<const Real>> weights;
    bool sums;

    void set_log_z(size_t item, double value) const {
      if (!log_z) return;
      Real* parts = (*log_z)[item];
      parts[0] = static_cast<Real>(value);
      if (log_z->length() > 1) parts[1] = static_cast<Real>(std::isfinite(parts[0]) ? value - parts[0] : 0);
    }
  };

  Batch checked_batch(std::span<const int64_t> shape) const {
    const Batch batch(shape);
    batch.check(log_tables_, function_.entry_total());
    batch.check(evidence_, function_.variable_count());
    return batch;
  }

  void evaluate_items(std::span<const size_t> items, bool tables_by_row, const Outputs& outputs) {
    const Batch& batch = outputs.batch;
    const size_t length = outputs.counts.length();
    weights_.assign(items.size(), 1.0);
    const double* weights = outputs.weights ? batch.gather(*outputs.weights, items, weights_) : weights_.data();
    const std::span sets = tables_by_row ? items : items.first(1);
    const mrfkit::Rows rows = {items.size(), batch.gather(evidence_, items, states_),
                               batch.gather(log_tables_, sets, widened_), tables_by_row,
                               outputs.sums ? weights : nullptr};
    try {
      function_.evaluate(rows, length > 0, [&](size_t row, double log_z, const double* counts) {
        outputs.set_log_z(items[row], log_z);
        if (counts == nullptr) return;
        if (!outputs.weights) return void(std::copy_n(counts, length, outputs.counts[items[row]]));
        std::transform(counts, counts + length, outputs.counts[items[row]],
                       [&](double count) { return static_cast<Real>(weights[row] * count); });
      });
      if (outputs.sums) std::ranges::copy(function_.summed_counts(), batch.item(outputs.counts, items.front()));
    } catch (const Error& error) {
      if (strict_ || !function_.has_strayed(error, rows.log_tables, sets.size())) throw;
      for (const size_t& item : items) {
        if (sets.size() > 1) {
          evaluate_items({&item, 1}, false, outputs);
        } else {
          outputs.set_log_z(item, NAN);
          if (length > 0) std::fill_n(batch.item(outputs.counts, item), length, Real{0});
        }
      }
    }
  }

  Function function_;
  Items<const Real> log_tables_;
  Items<const int32_t> evidence_;
  bool strict_;
  std::vector<double> widened_;
  std::vector<double> weights_;
  std::vector<int32_t> states_;
};

}  // namespace mrf::python
