#include "core/elimination/lane_plan.h"

#include "core/elimination/lane_run.h"

namespace mrf::core {
namespace {

// Larger tables fill vectors by themselves, and would no longer fit the cache in lanes.
constexpr double kMostLaneEntries = 1 << 16;

}  // namespace

bool LanePlan::may_suit(const plugin::Problem& problem, mrf_outputs outputs, double table_entries) {
  const bool gives = outputs == MRF_BEST ? problem.best_count <= 1 && problem.maximised_count == 0
                                         : (outputs & ~(MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS)) == 0;
  return problem.batch_size > 1 && gives && table_entries <= kMostLaneEntries;
}

LanePlan::LanePlan(std::unique_ptr<const Leaves> leaves, Products products, mrf_outputs outputs)
    : leaves_(std::move(leaves)), outputs_(outputs), schedule_(*leaves_, std::move(products), outputs) {
  for (uint32_t variable = 0; variable < leaves_->graph().variable_count; ++variable) {
    if (!leaves_->home(variable)) {
      homeless_.push_back(variable);
      continue;
    }
    for (const uint32_t state : leaves_->live_states(variable)) {
      states_.push_back({variable, static_cast<int32_t>(state)});
      state_places_.push_back(leaves_->model().state_starts[variable] + state);
    }
  }
}

// Beside the steps, each lane reads its evidence and writes its answer. Tables that it does not share cost it more.
double LanePlan::seconds_per_row() const {
  const Graph& graph = leaves_->graph();
  double nanoseconds = 20 + graph.variable_count + static_cast<double>(states_.size());
  if (leaves_->has_pins()) nanoseconds += 5.0 * graph.table_count + 3 * static_cast<double>(graph.entry_total());
  if (outputs_ == MRF_BEST) nanoseconds += 8.0 * static_cast<double>(schedule_.forward.size());
  return 1e-9 * nanoseconds + schedule_.seconds / kLanes;
}

double LanePlan::program_bytes() const {
  return static_cast<double>(leaves_->bytes() + schedule_.bytes() + 16 * states_.capacity() + 4 * homeless_.capacity());
}

size_t LanePlan::scratch_size() const { return LaneRun::scratch_size(*this); }

void LanePlan::run(plugin::Context context, double* scratch, const mrf_batch& batch, mrf_batch_answer& answer) const {
  if ((batch.outputs & ~outputs_) == 0) LaneRun(*this, scratch, batch, answer).run(context);
}

}  // namespace mrf::core
