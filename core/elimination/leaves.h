// The tables that elimination starts from: the model's factors, less the states that are ruled out and the variables
// that are pinned, which are those that every run observes.
//
// Tables of ones join them: one for each joint that is wanted, and one for each variable that has no table to itself.
// A variable's smallest unshared table is its home, which takes its evidence and gives its marginal.
#pragma once

#include <cstdint>
#include <vector>

#include <optional>

#include "core/elimination/domains.h"
#include "core/graph/factor_graph.h"
#include "mrf/plugin/inference.hpp"

namespace mrf::core {

// The outputs that are made of beliefs.
inline constexpr mrf_outputs kBeliefs = MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS;

enum class Outcome : uint8_t { kDone, kImpossible, kUnderflow };

// Where a pass adds its probabilities, and with what weight. An array that is not wanted is null.
struct BeliefSums {
  BeliefSums(mrf_outputs outputs, const mrf_answer& answer, double share)
      : marginals((outputs & MRF_MARGINALS) != 0 ? answer.marginals : nullptr),
        counts((outputs & MRF_COUNTS) != 0 ? answer.counts : nullptr),
        joints((outputs & MRF_JOINTS) != 0 ? answer.joints : nullptr),
        weight(share) {}
  BeliefSums(double* by_entry, double share) : marginals(nullptr), counts(by_entry), joints(nullptr), weight(share) {}

  double* marginals;
  double* counts;
  double* joints;
  double weight;
};

class Leaves {
 public:
  enum class Homes {
    kInFactors,
    kApart  // Every home is a table of ones. They follow the model's tables, in the order of their variables.
  };

  // `conditioned` are pinned as well as what the problem promises to observe.
  Leaves(const plugin::Problem& problem, mrf_outputs outputs, Domains domains, Scope conditioned,
         Homes homes = Homes::kInFactors);

  // Its factors are the leaves, of which the last is the unit: a one, with an empty scope. Its variables are the
  // model's, with their live states. Those with just one are in no scope.
  const Graph& graph() const { return view_; }

  // The outputs to which the leaf's belief adds.
  mrf_outputs serves(uint32_t leaf) const { return serves_[leaf]; }

  size_t bytes() const;

  // Copies the live entries of an array by the model's entries to one by those of graph(). Tables of ones get 0.
  void gather(const double* by_entry, const int32_t* evidence, double* tables) const;

  // Fills `tables`, by entry of graph(), with values or with logs, each table divided by its greatest entry. The logs
  // of those divisors are added to `log_scale`.
  Outcome load(const double* log_tables, const int32_t* evidence, bool logs, double* tables,
               long double& log_scale) const;

  // Adds a leaf's belief, which is `belief` over `total`.
  void add_belief(uint32_t leaf, const double* belief, double total, const int32_t* evidence,
                  const BeliefSums& sums) const;

  // Adds a variable's marginal directly, from its belief over the live states.
  void add_marginal(uint32_t variable, const double* belief, double total, const BeliefSums& sums) const;

  // Adds the marginals of the variables that are in no scope.
  void add_fixed_marginals(const int32_t* evidence, const BeliefSums& sums) const;

  // Turns an assignment of live states, by their positions, into one of the model's states.
  void restore_states(const int32_t* evidence, int32_t* assignment) const;

  // Multiplies all that the sums holds. A factor of 0 clears it, whatever it held.
  void scale(const BeliefSums& sums, double factor) const;

  // What one table of graph() is a part of: a table of the model, or of the joints.
  struct Source {
    size_t start;    // In an array by entry, or in the joints.
    size_t entries;  // Where `entries_` lists the entries that it keeps, or kWhole.
    uint32_t leaf;   // The first that has it.
    uint32_t leaf_count;
    bool is_pinned;  // Which of its entries are kept depends on the evidence.
  };

  // For those who load the tables their own way. The model's tables come first.
  const Graph& model() const { return model_; }
  const Source& source(uint32_t table) const { return sources_[table]; }
  bool is_of_model(const Source& source) const { return source.leaf < model_.factor_count; }
  size_t model_entry_total() const { return model_entry_total_; }
  bool has_pins() const { return has_pins_; }

  // Entry `index` of a table of graph() is its source's entry_of(index) + pinned_offset().
  size_t entry_of(const Source& source, size_t index) const {
    return source.entries == kWhole ? index : entries_[source.entries + index];
  }
  size_t pinned_offset(uint32_t leaf, const int32_t* evidence) const;

  std::span<const uint32_t> live_states(uint32_t variable) const { return domains_.states(variable); }
  std::optional<uint32_t> home(uint32_t variable) const {
    return homes_[variable] != kNoHome ? std::optional(homes_[variable]) : std::nullopt;
  }
  // Of a variable that has no home.
  int32_t fixed_state(uint32_t variable, const int32_t* evidence) const;

 private:
  static constexpr uint32_t kNoHome = UINT32_MAX;
  static constexpr size_t kWhole = SIZE_MAX;

  uint32_t add_leaf(Scope scope, size_t start, mrf_outputs serves);
  bool is_whole(Scope scope) const;
  void choose_homes(mrf_outputs outputs, Homes homes);
  size_t stride_at_home(uint32_t variable) const;
  bool apply_evidence(const int32_t* evidence, double* tables) const;

  plugin::Problem problem_;
  Graph model_;
  Domains domains_;
  std::vector<bool> pinned_;
  FactorGraph reduced_;
  Graph view_;  // Of `reduced_`, once it is whole.
  std::vector<Source> sources_;
  std::vector<size_t> entries_;
  std::vector<uint8_t> serves_;
  std::vector<uint32_t> homes_;
  size_t model_entry_total_ = 0;  // Of graph().
  size_t joint_total_ = 0;
  bool has_pins_ = false;
  std::vector<uint32_t> new_scope_;  // Scratch for add_leaf, as is the next.
  std::vector<size_t> new_entries_;
};

}  // namespace mrf::core
