// The negative log-likelihood as a sum of log Z's, and the program for each.
#pragma once

#include <deque>

#include "core/execution/row_groups.h"
#include "core/training/feature_map.h"

namespace mrf::core {

// A job, and what its trainer knows of the tables.
struct TrainingJob : plugin::Job {
  TrainingJob(const plugin::Job& job) : Job(job) {}  // NOLINT(google-explicit-constructor)

  bool is_normalised = false;  // Z is 1, as for conditional tables, so it need not be computed.
};

// It adds weight * log Z to the loss: an example's own Z, or that of a row with something missing. For several rows, it
// adds `weight` times the sum of their log Z's with `row_weights`.
//
// In a job that `is_normalised`, Z is 1, and its summand's signature has no outputs.
struct Summand {
  size_t example;           // Its position.
  const int32_t* evidence;  // Null for the example's own Z.
  double weight;
  uint32_t program;
  size_t row_count = 1;
  const double* row_weights = nullptr;
};

class Summands {
 public:
  // `outputs` is what each will be asked for, in each of about `evaluations`. It plans, and compiles nothing.
  Summands(Context context, ProgramCache& cache, const TrainingJob& job, Examples examples, mrf_outputs outputs,
           double evaluations);

  // Those of one program are together.
  std::span<const Summand> all() const { return summands_; }

  const Signature& signature(const Summand& summand) const { return programs_[summand.program].signature; }
  const mrf_estimate& estimate(const Summand& summand) const { return programs_[summand.program].estimate; }

  // The least exact of the programs.
  mrf_kind kind() const;

 private:
  struct Planned {
    Signature signature;
    mrf_estimate estimate;
  };

  // A row with something missing; or with kOwnZ, no row.
  struct Place {
    static constexpr ptrdiff_t kOwnZ = -1;

    size_t example;
    ptrdiff_t row;

    auto operator<=>(const Place&) const = default;
  };

  struct Group {
    Signature signature;
    std::vector<Place> places;
  };

  std::vector<Group> group(Context context, ProgramCache& cache, const TrainingJob& job, Examples examples,
                           mrf_outputs outputs, double evaluations);
  void add(Examples examples, std::span<const Place> places);

  std::vector<std::shared_ptr<const Structure>> structures_;
  std::vector<Planned> programs_;
  std::vector<Summand> summands_;
  // Copies of the rows that go together.
  std::deque<std::vector<int32_t>> evidence_;
  std::deque<std::vector<double>> row_weights_;
};

// For an example's graph and base, with its zeros promised.
Signature signature_of(const Structure& structure, mrf_outputs outputs, Workload workload);

// A program for a pattern of gaps takes memory in proportion to its graph. A trainer keeps no more factors than this in
// all such programs.
inline constexpr size_t kMostPatternFactors = 1'000'000;

inline size_t size_of(const mrf_graph& graph) { return size_t{graph.factor_count} + graph.variable_count + 1; }

}  // namespace mrf::core
