#include "plugins/gibbs/ensemble.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "plugins/gibbs/lane_chains.h"
#include "plugins/gibbs/ties.h"

namespace mrf::gibbs {
namespace {

Gear nearest_gear(const Sizes& sizes, Gear wanted) {
  return sizes.lane_chains == 0 ? Gear::kInBlocks : sizes.block_chains == 0 ? Gear::kInLanes : wanted;
}

// Lanes are a hundred times faster, so a large model tries them even if it is sticky.
Gear first_gear(const Program& program) {
  constexpr uint32_t kLargeModel = 20'000;
  const bool sticky = program.problem.log_tables != nullptr && program.tightest_tie >= kSticky &&
                      program.graph.variable_count < kLargeModel;
  return nearest_gear(program.sizes, sticky ? Gear::kInBlocks : Gear::kInLanes);
}

}  // namespace

Ensemble::Ensemble(const Program& program, uint32_t threads) : program_(program), threads_(threads) {
  if (has_chains()) in(first_gear(program));
}

Chains& Ensemble::in(Gear gear) {
  if (gear == Gear::kInBlocks) return blocks_ ? *blocks_ : blocks_.emplace(program_, threads_);
  if (!lanes_) lanes_ = make_lane_chains(program_, threads_);
  return *lanes_;
}

void Ensemble::engage(Gear gear, std::span<const double> betas) {
  gear = nearest_gear(program_.sizes, gear);
  in(gear);
  if (gear == Gear::kInBlocks) blocks_->set_ladder(betas.size() <= program_.sizes.rungs ? betas : kNoLadder);
  course.gear = gear;
}

bool Ensemble::begin(Context context, const Target& target, Starts& starts, const int32_t* start, double seconds) {
  engage(first_gear(program_), kNoLadder);
  Chains& fresh = chains();
  const Gear gear = std::exchange(course.gear, Gear::kNeverRun);  // Until every chain has a start.
  const bool apart = starts.place(context, start, fresh.count(), seconds, course.random,
                                  [&](uint32_t chain, const int32_t* assignment) { fresh.put(chain, assignment); });
  fresh.aim(context, target);
  course.gear = gear;
  return apart;
}

void Ensemble::resume(Context context, const Target& target, Starts& starts) {
  if (program_.tables_may_change()) starts.rescue(context, chains(), course.random);
  chains().aim(context, target);
}

bool Ensemble::shift_up(Context context, const Target& target, double seconds) {
  constexpr double kUsefulSweeps = 500;
  const Sizes& sizes = program_.sizes;
  if (program_.settings.plain || sizes.block_chains == 0 || ladder().size() > 1) return false;
  const double least_sweep = sizes.block_chains * 30 * kNanosecond * program_.graph.variable_count;
  if (least_sweep * kUsefulSweeps > seconds) return false;
  Chains& blocks = in(Gear::kInBlocks);
  if (course.gear == Gear::kInLanes) {
    blocks_->set_ladder(kNoLadder);
    if (blocks.sweep_seconds(MRF_MARGINALS) * kUsefulSweeps > seconds) return false;
    std::vector<int32_t> assignment(program_.graph.variable_count);
    for (uint32_t chain = 0; chain < blocks.count(); ++chain) {
      lanes_->get(chain, assignment.data());
      blocks.put(chain, assignment.data());
    }
    blocks.aim(context, target);
  }
  if (course.gear == Gear::kInBlocks || !program_.has_blocks()) {
    const double rungs = std::min<double>(sizes.rungs, seconds / (blocks.sweep_seconds(0) * kUsefulSweeps));
    blocks.seed(course.random);
    if (rungs < 2 || !blocks_->temper(context, static_cast<uint32_t>(rungs))) return false;
  }
  course.gear = Gear::kInBlocks;
  course.next_chain = 0;  // There may be fewer now.
  return true;
}

}  // namespace mrf::gibbs
