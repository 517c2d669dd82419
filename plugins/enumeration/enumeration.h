// The definition, made fast: every assignment is visited, in memory that does not grow with their number.
#pragma once

#include <optional>
#include <vector>

#include "core/random.h"
#include "plugins/enumeration/covariance_sum.h"
#include "plugins/enumeration/measure_sum.h"
#include "plugins/enumeration/ranking.h"

namespace mrf::enumeration {

class Enumeration {
 public:
  // A fixed range of the assignments. Parts run in parallel, and their results are combined in order.
  struct alignas(64) Part {
    Walk walk;
    MeasureSum sum;
    Ranking ranking;
    std::vector<double> values;
    std::optional<CovarianceSum> covariance = std::nullopt;
    uint64_t first_sample = 0;
    uint64_t sample_count = 0;
  };

  struct State {
    Tables tables;
    std::vector<Part> parts;
    Ranking ranking;
    std::vector<double> shares;
    std::vector<double> direction = {};  // By the groups' entries.
    std::optional<core::Random> random = std::nullopt;
  };

  Enumeration(const plugin::Problem& problem, plugin::Context context);

  mrf_estimate estimate() const;
  void compile(plugin::Context context);
  State new_state(plugin::Context context) const;
  void run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const;

 private:
  template <bool kScaled, class Body>
  void for_each_part(plugin::Context context, State& state, const char* stage, uint64_t unit, const Body& body) const;

  double sum(plugin::Context context, State& state, bool with_rows) const;
  void write_tables(State& state, double log_z, const mrf_query& query, mrf_answer& answer) const;
  void write_hessian_product(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const;
  void write_shares(const State& state, mrf_outputs output, std::span<double> values) const;
  void write_best(plugin::Context context, State& state, mrf_answer& answer) const;
  void write_samples(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const;

  plugin::Problem problem_;
  double assignments_ = 1;
  std::optional<AssignmentTree> tree_;  // None when there are too many assignments to number.
  size_t part_count_ = 1;
  std::vector<uint32_t> summed_;  // By marginal MAP.
  uint64_t run_length_ = 1;       // The assignments of those that are free.
};

}  // namespace mrf::enumeration
