// LogPartition for the sequences of a neural tagger, which are padded to one length.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "mrf/session.hpp"
#include "mrfkit/log_partition.hpp"

namespace mrf::python {

// In place of a tag: the sequence goes from the step before to the step after.
inline constexpr int32_t kSkipped = -3;

// The evidence has a tag for each step. The log-tables are the emissions of each step, then the starts, the ends and
// the transitions. A sequence runs as the chain of the steps that it does not skip, and those that it skips have no
// counts.
class ChainLogPartition {
 public:
  // The number of tags follows from the lengths. With `is_normalised`, it gives the log-probability of the tags: their
  // log Z less the log Z with none, and likewise for the derivatives.
  ChainLogPartition(size_t steps, size_t entries, bool is_normalised = false);

  size_t variable_count() const { return steps_; }
  size_t entry_total() const { return (steps_ + 2 + tags_) * tags_; }

  // As in mrfkit::LogPartition.
  void evaluate(const mrfkit::Rows& rows, bool wants_counts,
                const std::function<void(size_t row, double log_z, const double* counts)>& take);
  const std::vector<double>& summed_counts() const { return sums_; }
  const double* hessian_product(const double* log_tables, const int32_t* evidence, const double* direction);
  void find_best(const double* log_tables, const int32_t* evidence, size_t count, int32_t* best);
  bool has_strayed(const Error& error, const double* log_tables, size_t set_count = 1) const {
    return mrfkit::is_owed_to(error, log_tables, set_count * entry_total());
  }

 private:
  // Finds the steps that are not skipped, and their chain. Returns false if there are none.
  bool select(const int32_t* evidence);

  // Of the selected tags. Each leaves the gradient of their log-probability in `slopes_`.
  double log_probability(const double* log_tables, bool wants_counts);
  std::pair<double, double> log_measure_and_log_z(const double* log_tables, bool wants_counts);
  void subtract(const double* values);  // From `slopes_`, unless they are null.

  // Between arrays by entry of the whole sequence and of that chain.
  const double* gathered(const double* whole, std::vector<double>& copy) const;
  const double* scattered(const double* of_chain);

  size_t steps_;
  size_t tags_;
  bool is_normalised_;
  std::vector<size_t> kept_;
  std::vector<int32_t> evidence_;
  std::vector<int32_t> unobserved_;
  std::shared_ptr<const Session> session_;
  std::optional<mrfkit::LogPartition> chain_;
  std::vector<double> log_tables_;
  std::vector<double> direction_;
  std::vector<double> slopes_;
  std::vector<double> whole_;
  std::vector<double> sums_;
};

}  // namespace mrf::python
