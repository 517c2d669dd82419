// The derivative of each table of a pass along a direction of the log-tables, in a second arena with the same layout.
//
// A leaf's tangent is its values times the direction, and a contraction's follows by the product rule. The derivative
// of a leaf's belief is then its part of the Hessian product.
#pragma once

#include <span>

#include "plugins/junction_tree/plan.h"

namespace mrf::junction_tree {

// Logs cannot hold a negative tangent. With them, a pass follows only the entries of the direction that have `sign`.
template <bool kLogs>
struct Tangents {
  // The pass calls the first after it has loaded its own tables, and the others before it takes the same step.
  void load(const int32_t* evidence) const;
  void contract(const Step& step, core::Workspace& workspace) const;
  void add_belief(const Step& step, const int32_t* evidence) const;

  const Plan& plan;
  double* primal;
  double* tangent;
  const double* direction;
  double sign;
  double* product;  // By entry.
};

}  // namespace mrf::junction_tree
