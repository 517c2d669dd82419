// The edges of a model's picture, for the command's and for a notebook's.
#pragma once

#include <vector>

#include "mrf/model.hpp"

namespace mrf::reports {

struct DrawnEdge {
  uint32_t from;
  uint32_t to;
  double coupling;
  int sign;       // 0 unless both variables are binary.
  bool is_arrow;  // From a parent to its child.
  bool is_moral;  // It only joins two parents of one child, and is not drawn.
  double width;   // In points, by the coupling's share of the strongest.
  const char* colour;
};

// One for each pair that shares a factor. Positive is blue, and negative is vermilion and is to be dashed; those two
// stay apart for the colour-blind (Okabe and Ito). With no sign it is grey.
std::vector<DrawnEdge> drawn_edges(const Model& model);

}  // namespace mrf::reports
