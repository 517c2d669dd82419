// Line charts as SVG, one above the other.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mrf::cli {

struct Series {
  const char* title;
  std::vector<std::pair<double, double>> points = {};
};

struct Axis {
  const char* title;
  bool is_logarithmic = false;
  std::optional<double> marked = {};  // A dashed line stands there.
};

// The axis runs from each series' first point to its last. One with no points is left out.
std::string chart_svg(std::vector<Series> all, const Axis& axis);

}  // namespace mrf::cli
