// How the assignments are cut up.
//
// The free variables are put in one order, so that an assignment is a number, with the last variable fastest. The last
// few are inner: their assignments form a block, which vector code handles at once. The rest are outer, and form a
// tree with a level for each and a block at each leaf.
//
// Terms (factors, and the tables that are asked for) with the same outer variables form a group, whose table has a row
// for each assignment of those. So at a node of the tree, the log measures of a block grow by one row of each group
// that the node completes, however many factors the group holds.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "mrf/plugin/inference.hpp"

namespace mrf::enumeration {

struct Axis {
  uint32_t variable;
  size_t stride;

  auto operator<=>(const Axis&) const = default;
};

// The position in a table of each assignment to some variables. Terms that step alike share one.
using Offsets = std::vector<uint32_t>;

struct Group {
  std::vector<Axis> outer;  // Strides are in rows.
  size_t rows = 1;
  size_t width = 1;  // The block's size, or 1 when its terms have no inner variable.
  size_t start = 0;  // Among the rows of all groups, end to end.

  size_t row_start(const int32_t* assignment) const { return start + width * offset_of(outer, assignment); }

  static size_t offset_of(const std::vector<Axis>& axes, const int32_t* assignment) {
    size_t offset = 0;
    for (const Axis& axis : axes) offset += axis.stride * assignment[axis.variable];
    return offset;
  }
};

struct Term {
  mrf_outputs output;       // MRF_COUNTS for a factor; or MRF_MARGINALS or MRF_JOINTS for a table of ones.
  size_t start;             // In the array of that output.
  std::vector<Axis> fixed;  // Its variables that are always observed.
  const Group* group;
  const Offsets* rows;
  const Offsets* columns;
};

class AssignmentTree {
 public:
  // Takes as many inner variables as make a block of about `block_goal` assignments.
  AssignmentTree(const plugin::Problem& problem, std::vector<uint32_t> free, size_t block_goal);
  AssignmentTree(AssignmentTree&&) = default;
  AssignmentTree& operator=(AssignmentTree&&) = default;

  // Fills in the offsets, which the constructor only counts.
  void compile();

  // Writes the free variables' states.
  void decode(uint64_t number, int32_t* assignment) const;

  Graph graph;
  std::vector<uint32_t> order;
  size_t outer_count;
  size_t block = 1;
  std::vector<uint64_t> leaves_below;               // For each level; level 0 is the root.
  std::vector<std::vector<const Group*>> complete;  // For each level, the groups whose last variable it sets.
  std::vector<Term> terms;
  size_t row_total = 0;     // The entries of all groups.
  size_t offset_total = 0;  // And of all offsets.
  double term_work = 0;     // The entries touched in going from the terms to the groups.

 private:
  void add_term(mrf_outputs output, size_t start, Scope scope, const std::vector<uint32_t>& positions);
  void widen(std::vector<Axis>& outer, const std::vector<uint32_t>& positions) const;
  const Offsets* offsets_for(const std::vector<Axis>& axes);

  std::map<std::pair<std::vector<uint32_t>, bool>, Group> groups_;
  std::map<std::vector<Axis>, Offsets> offsets_;
};

// The variables that are not always observed and have a choice, with those to maximise first.
std::vector<uint32_t> free_variables(const plugin::Problem& problem);

}  // namespace mrf::enumeration
