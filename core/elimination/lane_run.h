// Carries out a LanePlan on one batch, a block of rows at a time.
#pragma once

#include "core/elimination/lane_plan.h"

namespace mrf::core {

class LaneRun {
 public:
  static size_t scratch_size(const LanePlan& plan);

  LaneRun(const LanePlan& plan, double* scratch, const mrf_batch& batch, mrf_batch_answer& answer);

  void run(plugin::Context context);

 private:
  // Where the arrays lie in the scratch.
  struct Scratch {
    Scratch(const LanePlan& plan, double* memory);

    size_t size = 0;
    Lanes* arena;
    uint32_t* choices;  // By node: the entry that a best assignment has.

    // By entry of the leaves, for the tables that are the same in all lanes.
    double* shared;
    std::array<PartialSums*, 2> sums;  // Of the weighted derivatives: before a block, and after it.
  };

  size_t size_of(uint32_t table) const { return graph_.table_starts[table + 1] - graph_.table_starts[table]; }
  double value_at(size_t entry, size_t lane) const {
    return entry < memory_.shared_end ? scratch_.shared[entry] : scratch_.arena[entry][lane];
  }

  bool load_shared_tables();
  void load_block(size_t first_row, size_t row_count);
  void gather(uint32_t table);
  bool agrees_with_fixed_states(size_t lane) const;

  bool sum_block();
  void write_marginals(size_t lane) const;
  void write_counts(size_t lane) const;
  void write_summed_counts() const;

  void maximise_block();
  void trace_back(size_t lane, int32_t* assignment) const;

  const LanePlan& plan_;
  const LaneSchedule& schedule_;
  const Leaves& leaves_;
  const Graph& graph_;
  plugin::Batch batch_;
  mrf_batch_answer& answer_;
  Scratch scratch_;
  LaneMemory memory_;
  bool logs_;

  // The tables of the leaves are in turn those that are shared, the rest of the model's, the homes and the unit.
  uint32_t shared_tables_ = 0;
  uint32_t model_tables_ = 0;
  double shared_log_scale_ = 0;

  // The block. Lanes to spare repeat its last row.
  size_t first_row_ = 0;
  size_t row_count_ = 0;
  std::array<const int32_t*, kLanes> evidence_ = {};
  Lanes log_scale_ = {};
  Lanes weights_ = {};
};

}  // namespace mrf::core
