#include "core/elimination/contraction.h"

#include <algorithm>
#include <atomic>

#include "core/parallel.h"

namespace mrf::core {
namespace {

constexpr size_t kMostListedTerms = 256;
constexpr size_t kTilesPerTask = 2;
constexpr size_t kMostTilesPerTask = 256;  // A few milliseconds, after which a task asks whether to stop.
constexpr size_t kEnoughTasks = 16;

}  // namespace

Contraction::Contraction(std::span<const Axis> axes) {
  Offsets sizes = {1, 1, 1};
  for (const Axis& axis : axes) {
    for (size_t operand = 0; operand < 3; ++operand) sizes[operand] *= axis.strides[operand] != 0 ? axis.extent : 1;
  }
  result_size_ = sizes[kResult];
  const auto terms = static_cast<double>(volume(axes));
  if (terms <= kMostListedTerms) {
    seconds_ = 1e-9 * (6 + 0.8 * terms);
    std::vector<Axis> sorted(axes.begin(), axes.end());
    std::sort(sorted.begin(), sorted.end(), [](const Axis& a, const Axis& b) {
      return std::pair(a.strides[kResult], a.strides) < std::pair(b.strides[kResult], b.strides);
    });
    const auto kept = std::find_if(sorted.begin(), sorted.end(), [](const Axis& a) { return a.strides[kResult] != 0; });
    summed_ = list_offsets({sorted.begin(), kept});
    kept_ = list_offsets({kept, sorted.end()});
    return;
  }
  seconds_ = 1e-9 * (100 + 0.06 * terms + 0.5 * static_cast<double>(sizes[kLeft] + sizes[kRight] + sizes[kResult]));
  tiling_ = std::make_unique<Tiling>(axes);
  kept_tiles_ = volume(tiling_->kept);
  summed_tiles_ = volume(tiling_->summed);
  parts_ = std::max(divide_up(summed_tiles_, kMostTilesPerTask),
                    std::min(kEnoughTasks / kept_tiles_, summed_tiles_ / (2 * kTilesPerTask)));
}

ScratchSize Contraction::scratch_size() const {
  if (tiling_ == nullptr) return {};
  return {.shared = parts_ > 1 ? divide_up(parts_ * result_size_, 8) * 8 : 0,
          .per_worker = tiling_->scratch_size(),
          .parallel = kept_tiles_ * summed_tiles_ > kTilesPerTask};
}

size_t Contraction::bytes() const {
  return sizeof(Contraction) + (kept_.size() + summed_.size() + 2) * sizeof(kept_[0]) +
         (tiling_ != nullptr ? tiling_->bytes() : 0);
}

double Contraction::run_tiled(Algebra algebra, const double* left, const double* right, double* result,
                              Workspace& workspace) const {
  if (kept_tiles_ * summed_tiles_ <= kTilesPerTask) {
    return contract_tiles(*tiling_, algebra, left, right, result, {0, kept_tiles_}, {0, summed_tiles_},
                          workspace.scratch_of(0));
  }

  const size_t grain = std::max(divide_up(kTilesPerTask, summed_tiles_),
                                std::min(kept_tiles_ / (4 * kEnoughTasks), 4 * kTilesPerTask / summed_tiles_));
  std::atomic<double> peak = kLogZero;
  workspace.for_each_task(divide_up(kept_tiles_, grain) * parts_, [&](size_t task, uint32_t worker) {
    const size_t part = task % parts_;
    const size_t first = task / parts_ * grain;
    const double found = contract_tiles(
        *tiling_, algebra, left, right, parts_ > 1 ? workspace.scratch + part * result_size_ : result,
        {first, std::min(first + grain, kept_tiles_)},
        {part * summed_tiles_ / parts_, (part + 1) * summed_tiles_ / parts_}, workspace.scratch_of(worker));
    for (double seen = peak; seen < found && !peak.compare_exchange_weak(seen, found);) {
    }
  });
  if (parts_ == 1) return peak;

  with_algebra(algebra, [&]<Algebra kAlgebra>() {
    for (size_t i = 0; i < result_size_; ++i) {
      result[i] = fold<kAlgebra>(parts_, [&](size_t part) { return workspace.scratch[part * result_size_ + i]; });
    }
  });
  return core::peak({result, result_size_});
}

}  // namespace mrf::core
