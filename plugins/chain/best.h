// The n best assignments. Viterbi's pass gives the best score up to each step and state, so from any step the best way
// back is known. Every other assignment is a better one up to some step, a sidetrack there, and the best way back from
// it; the sidetrack costs its shortfall at that step. So each assignment that is found offers its sidetracks, and the
// cheapest offer is the next. That takes O(steps * states) time for each, and O(n) memory in all.
#pragma once

#include <vector>

#include "mrf/plugin/query.h"
#include "plugins/chain/trellis.h"

namespace mrf::chain {

class BestAssignments {
 public:
  explicit BestAssignments(uint32_t count);
  static double bytes(uint32_t count) { return 2.0 * count * sizeof(Sidetrack); }

  // From gathered logs, and the constant that they leave out. Finds none if the evidence is impossible.
  void find(Trellis& trellis, double constant, mrf_answer& answer);

 private:
  struct Sidetrack {
    double shortfall;  // From the best assignment's log measure.
    uint32_t parent;
    uint32_t step;
    int32_t state;

    bool operator>(const Sidetrack& other) const;
  };

  void trace_back(Trellis& trellis, const Sidetrack& sidetrack, uint32_t rank, int32_t* assignment);
  void offer(const Sidetrack& sidetrack);

  uint32_t count_;
  std::vector<Sidetrack> offers_;  // A heap with the cheapest on top.
  double dearest_ = 0;             // At least `count_` offers were no dearer than this.
};

}  // namespace mrf::chain
