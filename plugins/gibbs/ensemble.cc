#include "plugins/gibbs/ensemble.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "plugins/gibbs/coupling.h"
#include "plugins/gibbs/lane_chains.h"

namespace mrf::gibbs {
namespace {

Method nearest_method(const Sizes& sizes, Method wanted) {
  return sizes.lane_chains == 0 ? Method::kInBlocks : sizes.block_chains == 0 ? Method::kInLanes : wanted;
}

// Lanes are a hundred times faster, so a large model tries them even if its couplings are nearly deterministic. But the
// product of a large hub's factors is past their range, and they are then no faster.
Method first_method(const Program& program) {
  constexpr uint32_t kLargeModel = 20'000;
  bool suits_lanes = program.graph.variable_count >= kLargeModel;
  for (uint32_t variable = 0; suits_lanes && variable < program.graph.variable_count; ++variable) {
    suits_lanes = program.incidence.factors_of(variable).size() < kLargeHub;
  }
  const bool deterministic = program.problem.log_tables != nullptr &&
                             program.strongest_coupling >= kNearlyDeterministic && !suits_lanes && program.has_blocks();
  return nearest_method(program.sizes, deterministic ? Method::kInBlocks : Method::kInLanes);
}

}  // namespace

Ensemble::Ensemble(const Program& program, uint32_t threads) : program_(program), threads_(threads) {
  if (has_chains()) chains_for(first_method(program));
}

Chains& Ensemble::chains_for(Method method) {
  if (method == Method::kInBlocks) return blocks_ ? *blocks_ : blocks_.emplace(program_, threads_);
  if (!lanes_) lanes_ = make_lane_chains(program_, threads_);
  return *lanes_;
}

void Ensemble::switch_to(Method method, std::span<const double> betas) {
  method = nearest_method(program_.sizes, method);
  chains_for(method);
  if (method == Method::kInBlocks) blocks_->set_ladder(betas.size() <= program_.sizes.temperatures ? betas : kNoLadder);
  continuation.method = method;
}

bool Ensemble::begin(Context context, const Target& target, Starts& starts, const int32_t* start, double seconds) {
  switch_to(first_method(program_), kNoLadder);
  Chains& fresh = chains();
  const Method method = std::exchange(continuation.method, Method::kNeverRun);  // Until every chain has a start.
  const bool dispersed = starts.place(context, start, fresh.count(), seconds, continuation.random,
                                      [&](uint32_t chain, const int32_t* assignment) { fresh.put(chain, assignment); });
  fresh.set_target(context, target);
  continuation.method = method;
  return dispersed;
}

void Ensemble::resume(Context context, const Target& target, Starts& starts) {
  if (program_.tables_may_change()) starts.repair_chains(context, chains(), continuation.random);
  chains().set_target(context, target);
}

bool Ensemble::escalate(Context context, const Target& target, double seconds) {
  constexpr double kUsefulSweeps = 500;
  const Sizes& sizes = program_.sizes;
  if (program_.settings.plain || sizes.block_chains == 0 || ladder().size() > 1) return false;
  const double least_sweep = sizes.block_chains * 30 * kNanosecond * program_.graph.variable_count;
  if (least_sweep * kUsefulSweeps > seconds) return false;
  Chains& blocks = chains_for(Method::kInBlocks);
  if (continuation.method == Method::kInLanes) {
    blocks_->set_ladder(kNoLadder);
    if (blocks.sweep_seconds(MRF_MARGINALS) * kUsefulSweeps > seconds) return false;
    std::vector<int32_t> assignment(program_.graph.variable_count);
    for (uint32_t chain = 0; chain < blocks.count(); ++chain) {
      lanes_->get(chain, assignment.data());
      blocks.put(chain, assignment.data());
    }
    blocks.set_target(context, target);
  }
  if (continuation.method == Method::kInBlocks || !program_.has_blocks()) {
    const double temperatures =
        std::min<double>(sizes.temperatures, seconds / (blocks.sweep_seconds(0) * kUsefulSweeps));
    blocks.seed(continuation.random);
    if (temperatures < 2 || !blocks_->temper(context, static_cast<uint32_t>(temperatures))) return false;
  }
  continuation.method = Method::kInBlocks;
  continuation.next_chain = 0;  // There may be fewer now.
  return true;
}

}  // namespace mrf::gibbs
