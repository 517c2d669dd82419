#include "plugins/junction_tree/choice.h"

#include <algorithm>
#include <cmath>

#include "core/log_space.h"

namespace mrf::junction_tree {

uint32_t Backpointers::add(Scope variables, std::span<const core::Axis> axes) {
  Choice choice = {members_.size(), 0, 0};
  for (const bool given : {true, false}) {
    for (size_t i = 0; i < axes.size(); ++i) {
      if ((axes[i].strides[core::kResult] != 0) != given) continue;
      members_.push_back({variables[i], static_cast<int32_t>(axes[i].extent), axes[i].strides[core::kLeft],
                          axes[i].strides[core::kRight]});
      ++(given ? choice.given : choice.chosen);
    }
  }
  choices_.push_back(choice);
  return static_cast<uint32_t>(choices_.size() - 1);
}

// Steps the chosen variables through their states, until visit(product of the tables there) returns true.
template <class Visit>
void Backpointers::scan(const Choice& choice, ChildTables tables, int32_t* assignment, const Visit& visit) const {
  const std::span chosen(&members_[choice.start + choice.given], choice.chosen);
  size_t left = 0;
  size_t right = 0;
  for (const Member& member : std::span(&members_[choice.start], choice.given)) {
    left += assignment[member.variable] * member.left_stride;
    right += assignment[member.variable] * member.right_stride;
  }
  for (const Member& member : chosen) assignment[member.variable] = 0;
  while (!visit(tables.logs ? tables.left[left] + tables.right[right] : tables.left[left] * tables.right[right])) {
    for (auto member = chosen.begin();; ++member) {
      if (member == chosen.end()) return;
      left += member->left_stride;
      right += member->right_stride;
      if (++assignment[member->variable] < member->states) break;
      assignment[member->variable] = 0;
      left -= member->states * member->left_stride;
      right -= member->states * member->right_stride;
    }
  }
}

void Backpointers::choose_best(uint32_t choice, ChildTables tables, int32_t* assignment) const {
  double best = core::kLogZero;
  scan(choices_[choice], tables, assignment, [&](double product) {
    best = std::max(best, product);
    return false;
  });
  scan(choices_[choice], tables, assignment, [&](double product) { return product >= best; });
}

void Backpointers::draw(uint32_t choice, ChildTables tables, double uniform, int32_t* assignment) const {
  double peak = core::kLogZero;
  if (tables.logs) {
    scan(choices_[choice], tables, assignment, [&](double product) {
      peak = std::max(peak, product);
      return false;
    });
  }
  // Both scans add the same weights in the same order, so the second stops, and at a weight that is not zero.
  const auto scan_up_to = [&](double threshold) {
    double sum = 0;
    scan(choices_[choice], tables, assignment, [&](double product) {
      sum += tables.logs ? std::exp(product - peak) : product;
      return sum >= threshold && sum > 0;
    });
    return sum;
  };
  scan_up_to(uniform * scan_up_to(HUGE_VAL));
}

}  // namespace mrf::junction_tree
