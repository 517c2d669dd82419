#include "plugins/chain/best.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "core/log_space.h"
#include "plugins/chain/kernels.h"

namespace mrf::chain {
namespace {

// Fills the forward rows, and returns the best log measure.
double viterbi(Trellis& trellis) {
  const Paths& paths = trellis.paths;
  double total = 0;
  for (const Segment& segment : paths.segments) {
    trellis.enter(segment);
    const size_t row = paths.steps[segment.first].row;
    if (segment.starts_path()) {
      std::copy_n(&trellis.unary[row], segment.states, &trellis.forward[row]);
    } else {
      viterbi_steps(segment, trellis.link.logs(), &trellis.unary[row], &trellis.forward[row]);
    }
    const uint32_t last = segment.last();
    if (last + 1 == paths.steps.size() || paths.transitions[last + 1].empty()) {
      total += core::peak({&trellis.forward[paths.steps[last].row], segment.states});
    }
  }
  return total;
}

}  // namespace

bool BestAssignments::Sidetrack::operator>(const Sidetrack& other) const {
  return std::tie(shortfall, parent, step, state) > std::tie(other.shortfall, other.parent, other.step, other.state);
}

BestAssignments::BestAssignments(uint32_t count) : count_(count) { offers_.reserve(2 * size_t{count}); }

void BestAssignments::find(Trellis& trellis, double constant, mrf_answer& answer) {
  answer.best_count = 0;
  const double best = constant + viterbi(trellis);
  if (best == core::kLogZero) return;

  const auto length = static_cast<uint32_t>(trellis.paths.steps.size());
  dearest_ = -core::kLogZero;
  offers_.assign(1, {0, 0, length, 0});
  for (uint32_t rank = 0; rank < count_ && !offers_.empty(); ++rank) {
    if (rank % 256 == 255) trellis.context.throw_if_stopped();
    std::pop_heap(offers_.begin(), offers_.end(), std::greater());
    const Sidetrack sidetrack = offers_.back();
    offers_.pop_back();
    int32_t* assignment = answer.best + size_t{rank} * length;
    if (rank > 0) {
      std::copy_n(answer.best + size_t{sidetrack.parent} * length, length, assignment);
      assignment[trellis.paths.steps[sidetrack.step].variable] = sidetrack.state;
    }
    trace_back(trellis, sidetrack, rank, assignment);
    answer.best_log_measures[answer.best_count++] = best - sidetrack.shortfall;
  }
}

void BestAssignments::trace_back(Trellis& trellis, const Sidetrack& sidetrack, uint32_t rank, int32_t* assignment) {
  walk_back(trellis, sidetrack.step, [&](uint32_t t, const Step* next) {
    const Step& step = trellis.paths.steps[t];
    double* scores = trellis.weights.data();
    std::copy_n(&trellis.forward[step.row], step.states, scores);
    if (next != nullptr) {
      const double* column = trellis.link.logs() + assignment[next->variable];
      for (size_t i = 0, states = step.states, stride = next->states; i < states; ++i) scores[i] += column[i * stride];
    }
    const auto chosen =
        static_cast<int32_t>(std::find(scores, scores + step.states, core::peak({scores, step.states})) - scores);
    assignment[step.variable] = chosen;
    if (rank + 1 == count_) return;
    for (int32_t state = 0; state < static_cast<int32_t>(step.states); ++state) {
      if (state != chosen) offer({sidetrack.shortfall + (scores[chosen] - scores[state]), rank, t, state});
    }
  });
}

void BestAssignments::offer(const Sidetrack& sidetrack) {
  if (sidetrack.shortfall >= dearest_) return;
  if (offers_.size() == 2 * size_t{count_}) {
    // Only the cheaper half can ever be taken.
    std::nth_element(offers_.rbegin(), offers_.rbegin() + count_, offers_.rend(), std::greater());
    dearest_ = offers_[count_ - 1].shortfall;
    offers_.resize(count_);
    std::make_heap(offers_.begin(), offers_.end(), std::greater());
  }
  offers_.push_back(sidetrack);
  std::push_heap(offers_.begin(), offers_.end(), std::greater());
}

}  // namespace mrf::chain
